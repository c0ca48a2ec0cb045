#version 450
// The self-check's kernel. Its length grows with `rounds`, and it touches memory only to keep the loop alive.
layout(local_size_x = 128) in;
layout(binding = 0) buffer Sink { uint sink; };
layout(push_constant) uniform Push { uint seed; uint rounds; };

void main() {
    uint state = gl_GlobalInvocationID.x * 2u + 1u;
    for (uint i = 0u; i < rounds; i++)
        state = (state ^ (state >> 9)) * 747796405u + i;
    if (state == seed)
        sink = state;
}
