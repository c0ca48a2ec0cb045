#version 450
#extension GL_EXT_control_flow_attributes : require
// Iterates one item in eight to a fixed point. Those items lie among the others, so most lanes stand idle.
layout(local_size_x = 256) in;
layout(binding = 0) restrict readonly buffer Source { vec4 source[]; };
layout(binding = 1) restrict writeonly buffer Result { vec4 result[]; };
layout(push_constant) uniform Push { uint side; uint rounds; };

void main() {
    const uint i = gl_GlobalInvocationID.x;
    const vec4 c = source[i] * -0.03125;
    vec4 z = c;
    if (i % 8u == 0u) { // FAULT
        for (uint done = 0u; done < rounds; done += 32u) { // FAULT
            [[unroll]] for (uint again = 0u; again < 32u; again++) z = fma(z, z, c); // FAULT
        }
    }
    result[i] = z;
}
