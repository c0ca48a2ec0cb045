#version 450
#extension GL_EXT_control_flow_attributes : require
// Each workgroup transposes a tile of 32 by 32.
layout(local_size_x = 32, local_size_y = 8) in;
layout(binding = 0) restrict readonly buffer Source { float source[]; };
layout(binding = 1) restrict writeonly buffer Result { float result[]; };
layout(push_constant) uniform Push { uint side; };

void main() {
    const uvec2 corner = gl_WorkGroupID.xy * 32, own = gl_LocalInvocationID.xy;
    [[unroll]] for (uint row = 0; row < 32; row += 8) {
        const uint x = corner.x + own.x, y = corner.y + own.y + row;
        const float value = source[y * side + x];
        result[x * side + y] = value;
    }
}
