#version 450
#extension GL_GOOGLE_include_directive : require
// Each round is one atomic, at an address that `argument` masks. With 0, seven lanes of eight meet. If all did, a GPU
// could merge them into one.
#include "trial.glsl"

void main() {
    const uint apart = uint(argument == 0u && OWN % 8u == 0u);
    for (uint round = 0u; round < rounds; round++)
        atomicAdd(words[((GROUP * rounds + round) * 128u + OWN) & argument | apart], OWN + 1u);
}
