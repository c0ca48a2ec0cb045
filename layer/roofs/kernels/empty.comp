#version 450
// Does nothing, in workgroups of the size that constant 0 gives.
layout(local_size_x_id = 0) in;
layout(binding = 0) buffer Words { uint words[]; };
layout(push_constant) uniform Push { uint never; };

void main() {
    if (never != 0u)
        words[0] = 1u;
}
