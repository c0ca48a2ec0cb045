#version 450
#extension GL_EXT_control_flow_attributes : require
// Iterates one item in eight to a fixed point. The items are sorted with those first, so subgroups are all busy.
layout(local_size_x = 256) in;
layout(binding = 0) restrict readonly buffer Source { vec4 source[]; };
layout(binding = 1) restrict writeonly buffer Result { vec4 result[]; };
layout(push_constant) uniform Push { uint side; uint rounds; };

void main() {
    const uint i = gl_GlobalInvocationID.x;
    const vec4 c = source[i] * -0.03125;
    vec4 z = c;
    if (i < gl_NumWorkGroups.x * 32u) {
        for (uint done = 0u; done < rounds; done += 32u) {
            [[unroll]] for (uint again = 0u; again < 32u; again++) z = fma(z, z, c);
        }
    }
    result[i] = z;
}
