#version 450
// A burner of 8 by 8 cells moves along the diagonal, and heats what lies under it.
layout(local_size_x = 8, local_size_y = 8) in;
layout(constant_id = 0) const uint side = 1;
layout(binding = 0) buffer Plates { uint heat[]; }; // two plates: one is read and the other written, by turns
layout(push_constant) uniform Push { uint step; };

void main() {
    uvec2 cell = (gl_LocalInvocationID.xy + step / 4) % side;
    heat[(step % 2 * side + cell.y) * side + cell.x] += 4096;
}
