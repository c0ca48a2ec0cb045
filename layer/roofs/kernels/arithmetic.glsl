// Eight independent chains of fused multiply-adds on a VECTOR of four: 256 of them in a round.
#include "trial.glsl"

void main() {
    const VECTOR c = VECTOR(vec4(1.0, 2.0, 3.0, 4.0) * float(OWN + 1u) / -1024.0);
    VECTOR a = c, b = c * c;
    for (uint round = 0u; round < rounds; round++) {
        TIMES_4(TIMES_4(a = fma(a, a, c); b = fma(b, b, c); a = fma(a, a, c); b = fma(b, b, c)));
    }
    KEEP(floatBitsToUint(dot(vec4(a), vec4(b))));
}
