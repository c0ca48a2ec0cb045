#version 450
#extension GL_GOOGLE_include_directive : require
// Each round is 16 loads from shared memory, with neighbouring lanes `argument` words apart.
#include "trial.glsl"
shared uint tile[2048];

void main() {
    for (uint i = OWN; i < 2048u; i += 128u)
        tile[i] = i ^ never;
    barrier();
    uint sum = 0u;
    for (uint round = 0u; round < rounds; round++) {
        uint at = (OWN & 31u) * argument + (round & 31u);
        TIMES_4(TIMES_4(sum += tile[at]; at += 64u));
    }
    KEEP(sum);
}
