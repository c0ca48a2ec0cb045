#version 450
// As uneven.comp, but the busy invocation's workgroup meets at a barrier first, and only the others leave at once.

layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { uint stirred; };
layout(push_constant) uniform Push { uint busy_invocation, rounds; };
shared uint fetched;

void main() {
    if (gl_WorkGroupID.x != busy_invocation / gl_WorkGroupSize.x)
        return;
    if (gl_LocalInvocationIndex == 1)
        fetched = stirred;
    barrier();
    if (gl_GlobalInvocationID.x != busy_invocation)
        return;
    uint word = fetched;
    for (uint turn = 0; turn < rounds; turn++)
        word = (word ^ (word >> 15)) * 1664525u + 1013904223u;
    stirred = word;
}
