// Each workgroup is one subgroup, and multiplies a row of four tiles by a column of them.
#version 450
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
layout(local_size_x_id = 0) in;
layout(constant_id = 1) const uint HALF_SIDE = 1;
const uint N = 2 * HALF_SIDE;

layout(binding = 0) readonly buffer A { float16_t a[]; };
layout(binding = 1) readonly buffer B { uvec4 b[]; };
layout(binding = 2) buffer O { float o[]; };

void main() {
    coopmat<float16_t, gl_ScopeSubgroup, N, N, gl_MatrixUseA> left;
    coopmat<float16_t, gl_ScopeSubgroup, N, N, gl_MatrixUseB> right;
    coopmat<float, gl_ScopeSubgroup, N, N, gl_MatrixUseAccumulator> sum =
        coopmat<float, gl_ScopeSubgroup, N, N, gl_MatrixUseAccumulator>(0.0);
    for (uint k = 0; k < 4; k++) {
        coopMatLoad(left, a, gl_WorkGroupID.x * 4 * N * N + k * N, 4 * N, gl_CooperativeMatrixLayoutRowMajor);
        coopMatLoad(right, b, k * N / 8, 4 * N / 8, gl_CooperativeMatrixLayoutColumnMajor);
        sum = coopMatMulAdd(left, right, sum);
    }
    coopMatStore(sum * 2.0, o, gl_WorkGroupID.x * N * N, N, gl_CooperativeMatrixLayoutRowMajor);
}
