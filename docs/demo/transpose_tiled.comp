#version 450
#extension GL_EXT_control_flow_attributes : require
// The tile is turned in shared memory, so that both its loads and its stores run along rows.
layout(local_size_x = 32, local_size_y = 8) in;
layout(binding = 0) restrict readonly buffer Source { float source[]; };
layout(binding = 1) restrict writeonly buffer Result { float result[]; };
layout(push_constant) uniform Push { uint side; };
shared float tile[32][32];

void main() {
    const uvec2 corner = gl_WorkGroupID.xy * 32, own = gl_LocalInvocationID.xy;
    [[unroll]] for (uint row = 0; row < 32; row += 8)
        tile[own.y + row][own.x] = source[(corner.y + own.y + row) * side + corner.x + own.x];
    barrier();
    [[unroll]] for (uint row = 0; row < 32; row += 8) {
        const float value = tile[own.x][own.y + row];
        result[(corner.x + own.y + row) * side + corner.y + own.x] = value;
    }
}
