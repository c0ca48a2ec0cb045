#version 450
// Raises a counter, as the mock acts it out: see MOCK_PUSH_LINK.
layout(local_size_x = 1) in;
layout(binding = 0) buffer Words { uint words[]; };
layout(push_constant) uniform Push { uint unused, rounds, link; };

void main() {
    atomicExchange(words[link], atomicOr(words[link], 0u) + 1u);
}
