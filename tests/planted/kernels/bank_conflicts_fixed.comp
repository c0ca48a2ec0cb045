#version 450
#extension GL_EXT_control_flow_attributes : require
// Replaces short rows by their running sums, several times over. Padding starts each row in the next bank.
layout(local_size_x = 128) in;
layout(binding = 0) restrict readonly buffer Source { float source[]; };
layout(binding = 1) restrict writeonly buffer Result { float result[]; };
layout(push_constant) uniform Push { uint side; uint passes; };
shared float rows[128][33];

void main() {
    const uint own = gl_LocalInvocationID.x, first = gl_WorkGroupID.x * 128u * 32u;
    [[unroll]] for (uint i = 0u; i < 32u; i++)
        rows[i * 4u + own / 32u][own % 32u] = source[first + i * 128u + own];
    barrier();
    for (uint pass = 0u; pass < passes; pass++) {
        float sum = 0.0;
        [[unroll]] for (uint i = 0u; i < 32u; i++)
            rows[own][i] = sum += rows[own][i];
        barrier();
    }
    [[unroll]] for (uint i = 0u; i < 32u; i++)
        result[first + i * 128u + own] = rows[i * 4u + own / 32u][own % 32u];
}
