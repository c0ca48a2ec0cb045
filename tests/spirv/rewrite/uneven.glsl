// One invocation runs long, and all the others leave at once. It notes the clock as the last thing that it does.
#extension GL_EXT_shader_realtime_clock : require
layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { uvec2 left_at; uint result; };
layout(push_constant) uniform Push { uvec3 workgroup; uint invocation; };

void main() {
    BEFORE_ALL;
    if (gl_WorkGroupID != workgroup || gl_LocalInvocationIndex != invocation)
        return;
    uint value = result;
    for (uint turn = 0; turn < 50000; turn++)
        value = (value ^ (value >> 7)) * 1664525u + 1u;
    result = value;
    left_at = clockRealtime2x32EXT();
}
