#version 450
// Stirs one word per invocation. Each round needs the one before, so the time grows in step with `rounds`.

layout(local_size_x = 64, local_size_x_id = 0) in;
layout(constant_id = 1) const uint variant = 0;
layout(binding = 0) buffer Data { uint words[]; };
layout(push_constant) uniform Push { uint base, rounds; };

void main() {
    uint group = (gl_WorkGroupID.z * gl_NumWorkGroups.y + gl_WorkGroupID.y) * gl_NumWorkGroups.x + gl_WorkGroupID.x;
    uint index = base + group * gl_WorkGroupSize.x + gl_LocalInvocationIndex;
    uint word = words[index];
    for (uint turn = 0; turn < rounds; turn++)
        word = (word ^ (word >> 15)) * 1664525u + 1013904223u;
    words[index] = word;
}
