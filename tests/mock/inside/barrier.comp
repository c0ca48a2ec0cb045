#version 450
// In SPIR-V 1.0, a kernel whose barrier is conditional can be rewritten only on a device with subgroup ballots.
layout(local_size_x = 64) in;
layout(binding = 0) buffer Words { uint words[]; };
layout(push_constant) uniform Push { uint base, rounds; };

void main() {
    const uint word = words[base + gl_LocalInvocationIndex];
    if (gl_WorkGroupID.x == 0)
        barrier();
    words[base + 63u - gl_LocalInvocationIndex] = word + rounds;
}
