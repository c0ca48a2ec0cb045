#version 450
#extension GL_EXT_control_flow_attributes : require
// Work of known length, whose code differs with every salt, so that no cache can spare the driver a compile.

layout(local_size_x = 64) in;
layout(constant_id = 0) const uint salt = 0;
layout(binding = 0) buffer Data { uint words[]; };
layout(push_constant) uniform Push { uint base, rounds; };

void main() {
    uint word = words[base + gl_GlobalInvocationID.x];
    for (uint turn = 0; turn < rounds; turn++)
        word = (word ^ (word >> 13)) * 747796405u + salt;
    [[unroll]] for (uint step = 0; step < 512; step++) // gives the compiler a real shader's worth to do
        word = (word ^ (word >> (step % 31 + 1))) * (salt + step);
    words[base + gl_GlobalInvocationID.x] = word;
}
