#version 450
#extension GL_EXT_control_flow_attributes : require
// Evaluates many polynomials at 32 points. Each point has its own invocation, which loads every coefficient again.
layout(local_size_x = 256) in;
layout(binding = 0) restrict readonly buffer Source { float source[]; };
layout(binding = 1) restrict writeonly buffer Result { float result[]; };

void main() {
    const uint point = gl_WorkGroupID.x, polynomials = gl_NumWorkGroups.y * 256u;
    const uint polynomial = gl_WorkGroupID.y * 256u + gl_LocalInvocationID.x;
    const float x = float(point) * 0.03125;
    float value = 0.0;
    [[unroll]] for (uint k = 0u; k < 32u; k++)
        value = fma(value, x, source[k * polynomials + polynomial]); // FAULT
    result[point * polynomials + polynomial] = value;
}
