#version 450
// The kernels of `vklap doctor --verify`, which differ in `kernel` and in their rounds. An invocation loads one word,
// does one multiply-add a round, and stores one word. The first also raises the word at `link`, from its start to its
// end, so that word counts the dispatches only if they ran in order.
layout(local_size_x = 128) in;
layout(constant_id = 0) const uint kernel = 0u;
layout(binding = 0) buffer Words { uint words[]; };
layout(push_constant) uniform Push { float decay; uint rounds; uint link; };

void main() {
    const uint at = gl_GlobalInvocationID.x;
    const uint before = at == 0u ? atomicOr(words[link], 0u) : 0u;
    uint state = words[at] + at + kernel;
    float mean = 0.0;
    for (uint i = 0u; i < rounds; i++) {
        state = (state ^ (state >> 9)) * 747796405u + i;
        mean = fma(mean, decay, uintBitsToFloat(state >> 9 | 0x3f800000u));
    }
    words[at] = state ^ floatBitsToUint(mean);
    if (at == 0u)
        atomicExchange(words[link], before + 1u);
}
