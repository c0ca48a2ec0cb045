#version 450
// Fits in the work shader's place, and only adds its rounds.

layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { uint words[]; };
layout(push_constant) uniform Push { uint base, rounds; };

void main() {
    words[base + gl_GlobalInvocationID.x] += rounds;
}
