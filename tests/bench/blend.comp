#version 450
// As many bindings and push constants as a typical tensor operation has.
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Left { float left[]; };
layout(binding = 1) readonly buffer Right { float right[]; };
layout(binding = 2) writeonly buffer Result { float result[]; };
layout(push_constant) uniform Push { uint shape[16]; };

void main() {
    uint at = gl_GlobalInvocationID.x;
    result[at] = mix(left[at], right[at], float(shape[0]));
}
