#version 450
// Adds one to every word of a buffer. Neighbouring invocations touch words that lie `stride` apart.

layout(local_size_x = 256) in;
layout(binding = 0) buffer Data { uint words[]; };
layout(push_constant) uniform Push { uint count, stride; };

void main() {
    uint invocation = gl_GlobalInvocationID.y * gl_NumWorkGroups.x * gl_WorkGroupSize.x + gl_GlobalInvocationID.x;
    uint rows = count / stride;
    words[invocation % rows * stride + invocation / rows] += 1;
}
