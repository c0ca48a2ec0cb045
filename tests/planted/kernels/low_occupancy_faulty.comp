#version 450
#extension GL_EXT_control_flow_attributes : require
// Adds an echo to each segment of a stereo signal. A small workgroup holds far more history than it needs, so few fit.
layout(local_size_x = 32) in;
layout(binding = 0) restrict readonly buffer Source { vec2 source[]; };
layout(binding = 1) restrict writeonly buffer Result { vec2 result[]; };
layout(push_constant) uniform Push { uint side; uint delay; };
const uint SEGMENT = 1024u, HISTORY = 4096u;
shared vec2 history[HISTORY];

void main() {
    const uint first = gl_WorkGroupID.x * SEGMENT;
    [[dont_unroll]] for (uint start = 0u; start < SEGMENT; start += gl_WorkGroupSize.x) {
        const uint t = start + gl_LocalInvocationID.x;
        const vec2 now = source[first + t];
        history[(first + t) % HISTORY] = now;
        barrier();
        const vec2 echo = history[(first + t - delay) % HISTORY];
        result[first + t] = now + mix(vec2(0.0), echo, bvec2(t >= delay));
    }
}
