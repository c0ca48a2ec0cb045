#version 450
#extension GL_GOOGLE_include_directive : require
// Each round is 8 loads of a word in which every lane has a sector of its own, all within 9 KiB.
#include "trial.glsl"

void main() {
    uint sum = 0u;
    for (uint round = 0u; round < rounds; round++) {
        uint at = OWN * 9u + (round & 31u) * 8u;
        TIMES_4(sum += words[at] ^ words[at + 96u]; at += 192u);
    }
    KEEP(sum);
}
