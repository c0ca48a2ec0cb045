#version 450
#extension GL_EXT_control_flow_attributes : require
// Evaluates many polynomials at 32 points. An invocation loads one polynomial once, and uses it for every point.
layout(local_size_x = 256) in;
layout(binding = 0) restrict readonly buffer Source { float source[]; };
layout(binding = 1) restrict writeonly buffer Result { float result[]; };

void main() {
    const uint polynomial = gl_GlobalInvocationID.x, polynomials = gl_NumWorkGroups.x * 256u;
    float coefficients[32];
    [[unroll]] for (uint k = 0u; k < 32u; k++)
        coefficients[k] = source[k * polynomials + polynomial];
    for (uint point = 0u; point < 32u; point++) {
        const float x = float(point) * 0.03125;
        float value = 0.0;
        [[unroll]] for (uint k = 0u; k < 32u; k++)
            value = fma(value, x, coefficients[k]);
        result[point * polynomials + polynomial] = value;
    }
}
