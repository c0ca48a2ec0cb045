#version 450
// One invocation stirs a word as work.comp does, and all the others leave at once.

layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { uint stirred; };
layout(push_constant) uniform Push { uint busy_invocation, rounds; };

void main() {
    if (gl_GlobalInvocationID.x != busy_invocation)
        return;
    uint word = stirred;
    for (uint turn = 0; turn < rounds; turn++)
        word = (word ^ (word >> 15)) * 1664525u + 1013904223u;
    stirred = word;
}
