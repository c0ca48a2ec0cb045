#version 450
#extension GL_EXT_control_flow_attributes : require
// Passes many signals through a cascade of smoothing filters, sample by sample. Only the filters' states are kept.
layout(local_size_x = 128) in;
layout(binding = 0) restrict readonly buffer Source { vec4 source[]; };
layout(binding = 1) restrict writeonly buffer Result { vec4 result[]; };
const uint SAMPLES = 128u, STAGES = 6u;

void main() {
    const uint signal = gl_GlobalInvocationID.x, signals = gl_NumWorkGroups.x * 128u;
    vec4 states[STAGES];
    [[unroll]] for (uint stage = 0u; stage < STAGES; stage++)
        states[stage] = vec4(0.0);
    for (uint t = 0u; t < SAMPLES; t++) {
        vec4 value = source[t * signals + signal];
        [[unroll]] for (uint stage = 0u; stage < STAGES; stage++)
            value = states[stage] = fma(states[stage], vec4(0.5), value);
        result[t * signals + signal] = value;
    }
}
