#version 450
// Touches no memory outside its workgroup.

layout(local_size_x = 4, local_size_y = 2, local_size_z = 3) in;
layout(constant_id = 0) const uint variant = 0;
layout(push_constant) uniform Push { uint base, rounds; };
shared uint sum;

void main() {
    atomicAdd(sum, base + rounds + variant);
}
