#version 450
#extension GL_GOOGLE_include_directive : require
// Each round is one atomic, at an address that `argument` masks. No compiler can see that 0 makes all lanes meet.
#include "trial.glsl"

void main() {
    for (uint round = 0u; round < rounds; round++)
        atomicAdd(words[((GROUP * rounds + round) * 128u + OWN) & argument], OWN + 1u);
}
