#version 450
// Each cell keeps half of its heat, and takes an eighth of each neighbour's. The edges wrap around.
layout(local_size_x = 8, local_size_y = 8) in;
layout(constant_id = 0) const uint side = 1;
layout(binding = 0) buffer Plates { uint heat[]; }; // two plates: one is read and the other written, by turns
layout(push_constant) uniform Push { uint step; };

uint old(uint x, uint y) { return heat[(step % 2 * side + y % side) * side + x % side]; }

void main() {
    uint x = gl_GlobalInvocationID.x, y = gl_GlobalInvocationID.y;
    uint around = old(x + 1, y) + old(x + side - 1, y) + old(x, y + 1) + old(x, y + side - 1);
    heat[((step + 1) % 2 * side + y) * side + x] = (4 * old(x, y) + around) / 8;
}
