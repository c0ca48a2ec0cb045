#version 450
#extension GL_EXT_control_flow_attributes : require
// Passes many signals through a cascade of smoothing filters, stage by stage. A signal is too large for registers.
layout(local_size_x = 128) in;
layout(binding = 0) restrict readonly buffer Source { vec4 source[]; };
layout(binding = 1) restrict writeonly buffer Result { vec4 result[]; };
layout(push_constant) uniform Push { uint side; uint stages; };
const uint SAMPLES = 128u;

void main() {
    const uint signal = gl_GlobalInvocationID.x, signals = gl_NumWorkGroups.x * 128u;
    vec4 samples[SAMPLES];
    for (uint t = 0u; t < SAMPLES; t++)
        samples[t] = source[t * signals + signal];
    for (uint stage = 0u; stage < stages; stage++) {
        vec4 state = vec4(0.0);
        [[dont_unroll]] for (uint t = 0u; t < SAMPLES; t++)
            samples[t] = state = fma(state, vec4(0.5), samples[t]);
    }
    for (uint t = 0u; t < SAMPLES; t++)
        result[t * signals + signal] = samples[t];
}
