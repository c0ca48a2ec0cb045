#version 450
// Adds the first `count` words of its push constants to a buffer.

layout(local_size_x = 1) in;
layout(constant_id = 0) const uint count = 1;
layout(binding = 0) buffer Data { uint sums[]; };
layout(push_constant) uniform Push { uint words[count]; };

void main() {
    for (uint i = 0; i < count; i++)
        sums[i] += words[i];
}
