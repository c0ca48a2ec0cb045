#version 450
// Shared memory and barriers. Only a helper function reads the push constants.
layout(local_size_x = 32) in;
layout(binding = 0) buffer Data { uint words[]; };
layout(push_constant) uniform Push { uint scale; uvec2 bias; };
shared uint sums[32];

void add_halves(uint width) {
    barrier();
    if (gl_LocalInvocationID.x < width)
        sums[gl_LocalInvocationID.x] += sums[gl_LocalInvocationID.x + width] * scale + bias.y;
}

void main() {
    sums[gl_LocalInvocationID.x] = gl_GlobalInvocationID.x;
    for (uint width = 16; width > 0; width /= 2)
        add_halves(width);
    barrier();
    words[gl_GlobalInvocationID.x] = sums[0] + gl_LocalInvocationID.x;
}
