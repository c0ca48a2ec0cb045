#version 450
#extension GL_GOOGLE_include_directive : require
// Word 1 counts the workgroups that are running, and word 2 keeps the most that it ever was.
#include "trial.glsl"

void main() {
    if (OWN == 0u)
        atomicMax(words[2], atomicAdd(words[1], 1u) + 1u);
    barrier();
    uint state = OWN;
    for (uint round = 0u; round < rounds; round++)
        state = (state ^ (state >> 9)) * 747796405u + round;
    KEEP(state);
    barrier();
    if (OWN == 0u)
        atomicAdd(words[1], 0xffffffffu);
}
