#version 450
// Transposes a matrix. Neighbouring invocations write a whole row apart.
layout(local_size_x = 32, local_size_y = 8) in;
layout(binding = 0) restrict readonly buffer Source { float source[]; };
layout(binding = 1) restrict writeonly buffer Result { float result[]; };
layout(push_constant) uniform Push { uint side; uint setting; };

void main() {
    const uvec2 corner = gl_WorkGroupID.xy * 32u, own = gl_LocalInvocationID.xy;
    for (uint step = 0u; step < 32u; step += 8u) {
        const uint x = corner.x + own.x, y = corner.y + own.y + step;
        const float value = source[y * side + x];
        result[x * side + y] = value; // FAULT
    }
}
