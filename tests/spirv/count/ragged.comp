// A workgroup that fills no whole subgroup, with a subgroup operation of its own after a counted load.
#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require
layout(local_size_x = 5, local_size_y = 3) in;
layout(constant_id = 0) const bool HAS_BIAS = true;

layout(binding = 0) readonly buffer A { uint a[]; };
layout(binding = 1) readonly buffer B { uint b[]; };
layout(binding = 2) buffer O { uint o[]; };

void main() {
    uint i = gl_WorkGroupID.x * 16 + gl_LocalInvocationIndex, value = a[i], bias = b[i];
    if (HAS_BIAS)
        value += bias;
    o[i] = subgroupInclusiveAdd(value);
}
