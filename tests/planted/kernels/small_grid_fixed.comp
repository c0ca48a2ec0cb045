#version 450
// Scales and shifts an array. It is dispatched with enough workgroups to fill any GPU.
layout(local_size_x = 256) in;
layout(binding = 0) restrict readonly buffer Source { vec4 source[]; };
layout(binding = 1) restrict writeonly buffer Result { vec4 result[]; };
layout(push_constant) uniform Push { uint side; uint setting; };

void main() {
    for (uint i = gl_GlobalInvocationID.x; i < side * side / 4u; i += gl_NumWorkGroups.x * 256u)
        result[i] = fma(source[i], vec4(3.0), vec4(1.0));
}
