#version 450
// Does as the work shader does, with its rounds in a uniform buffer, for a mapping to push data.

layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { uint words[]; };
layout(binding = 1) uniform Values { uint base, rounds; };

void main() {
    uint word = words[base + gl_GlobalInvocationID.x];
    for (uint turn = 0; turn < rounds; turn++)
        word = (word ^ (word >> 15)) * 1664525u + 1013904223u;
    words[base + gl_GlobalInvocationID.x] = word;
}
