#version 450
// SPIR-V 1.0, with helpers of two sizes and two variables on one descriptor.
layout(local_size_x_id = 7, local_size_y = 4) in;
layout(set = 1, binding = 2) buffer Words { uint words[]; };
layout(set = 1, binding = 2) buffer Floats { float floats[]; };
layout(binding = 5) uniform Scale { float scale; };

uint here() { return gl_GlobalInvocationID.x; }

void sharpen(uint at) {
    for (uint i = 0; i < words[0]; i++)
        floats[at] += scale * (floats[at] - floats[at + i]);
}

void main() { sharpen(here()); }
