// Multiplies 100 rows of 256 quantised weights by 32 columns. The last of four workgroups has only 4 of its 32 rows.
#version 450
#extension GL_KHR_cooperative_matrix : require
#extension GL_NV_cooperative_matrix2 : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_buffer_reference : require
layout(local_size_x = 128) in;

struct Block { float16_t scale; uint16_t nibbles[8]; };
layout(buffer_reference, std430, buffer_reference_align = 2) buffer BlockPointer { Block block; };
layout(binding = 0) readonly buffer A { Block a[]; };
layout(binding = 1) readonly buffer B { float16_t b[]; };
layout(binding = 2) buffer O { float o[]; };

float16_t decode(const in BlockPointer at, const in uint block_place[2], const in uint place[2]) {
    return at.block.scale * float16_t(uint(at.block.nibbles[place[1] / 4]) >> (place[1] % 4 * 4) & 15);
}

void main() {
    tensorLayoutNV<2, gl_CooperativeMatrixClampModeConstantNV> weights =
        createTensorLayoutNV(2, gl_CooperativeMatrixClampModeConstantNV), results = weights;
    weights = setTensorLayoutDimensionNV(setTensorLayoutBlockSizeNV(weights, 1, 32), 100, 256);
    results = setTensorLayoutDimensionNV(results, 100, 32);
    tensorLayoutNV<2> columns = setTensorLayoutStrideNV(setTensorLayoutDimensionNV(createTensorLayoutNV(2), 32, 256), 512, 1);
    tensorViewNV<2, false, 1, 0> transposed = createTensorViewNV(2, false, 1, 0);

    coopmat<float16_t, gl_ScopeWorkgroup, 32, 32, gl_MatrixUseA> left;
    coopmat<float16_t, gl_ScopeWorkgroup, 32, 32, gl_MatrixUseB> right;
    coopmat<float, gl_ScopeWorkgroup, 32, 32, gl_MatrixUseAccumulator> sum =
        coopmat<float, gl_ScopeWorkgroup, 32, 32, gl_MatrixUseAccumulator>(0.0);
    for (uint k = 0; k < 256; k += 32) {
        coopMatLoadTensorNV(left, a, 0, sliceTensorLayoutNV(weights, gl_WorkGroupID.x * 32, 32, k, 32), decode);
        coopMatLoadTensorNV(right, b, 0, sliceTensorLayoutNV(columns, 0, 32, k, 32), transposed);
        sum = coopMatMulAdd(left, right, sum);
    }
    coopMatStoreTensorNV(sum, o, 0, sliceTensorLayoutNV(results, gl_WorkGroupID.x * 32, 32, 0, 32));
}
