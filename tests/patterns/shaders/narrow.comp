#version 450
#extension GL_EXT_shader_16bit_storage : require
// As pushed.comp, but it reads each word in two halves, which it may do in push constants and not in a buffer.

layout(local_size_x = 1) in;
layout(constant_id = 0) const uint count = 1;
layout(binding = 0) buffer Data { uint sums[]; };
layout(push_constant) uniform Push { u16vec2 words[count]; };

void main() {
    for (uint i = 0; i < count; i++) {
        uvec2 halves = uvec2(words[i]);
        sums[i] += halves.x | halves.y << 16;
    }
}
