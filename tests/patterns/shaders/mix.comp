#version 450
// Mixes a word of `from` into each word of `to`. The host can work out all the rounds in one step, but the device takes
// them one by one, so a kernel that starts too early reads a word before it is written.

layout(local_size_x = 64) in;
layout(constant_id = 0) const uint variant = 0;
layout(binding = 0) readonly buffer From { uint from[]; };
layout(binding = 1) buffer To { uint to[]; };
layout(push_constant) uniform Push { uint factor, salt, shift, rounds; };

void main() {
    uint index = gl_GlobalInvocationID.x, count = gl_NumWorkGroups.x * gl_WorkGroupSize.x;
    uint word = to[index] * 3 + from[(index + shift) % count] + index + variant;
    for (uint turn = 0; turn < rounds; turn++)
        word = word * factor + salt;
    to[index] = word ^ (word >> 15);
}
