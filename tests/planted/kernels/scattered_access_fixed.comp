#version 450
#extension GL_EXT_control_flow_attributes : require
// Transposes a matrix. Each tile is turned in shared memory, so that rows are both read and written.
layout(local_size_x = 32, local_size_y = 8) in;
layout(binding = 0) restrict readonly buffer Source { float source[]; };
layout(binding = 1) restrict writeonly buffer Result { float result[]; };
layout(push_constant) uniform Push { uint side; uint setting; };
shared float tile[32][33];

void main() {
    const uvec2 corner = gl_WorkGroupID.xy * 32u, own = gl_LocalInvocationID.xy;
    [[unroll]] for (uint step = 0u; step < 32u; step += 8u)
        tile[own.y + step][own.x] = source[(corner.y + own.y + step) * side + corner.x + own.x];
    barrier();
    [[unroll]] for (uint step = 0u; step < 32u; step += 8u)
        result[(corner.x + own.y + step) * side + corner.y + own.x] = tile[own.x][own.y + step];
}
