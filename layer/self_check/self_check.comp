#version 450
// The self-check's kernel. Its length grows with `rounds`. With a `link`, it reads that counter as it starts and raises
// it as it ends, so a chain of them comes out short if the driver loses a barrier. The counter is atomic because some
// of the barriers tried order only execution, and not memory.
layout(local_size_x = 128) in;
layout(binding = 0) buffer Words { uint words[]; };
layout(push_constant) uniform Push { uint seed; uint rounds; uint link; };

void main() {
    const bool counts = link != 0u && gl_GlobalInvocationID.x == 0u;
    const uint before = counts ? atomicOr(words[link], 0u) : 0u;
    uint state = (gl_GlobalInvocationID.x + before) * 2u + 1u;
    for (uint i = 0u; i < rounds; i++)
        state = (state ^ (state >> 9)) * 747796405u + i;
    if (state == seed) // This only keeps the loop alive.
        words[0] = state;
    if (counts)
        atomicExchange(words[link], before + 1u);
}
