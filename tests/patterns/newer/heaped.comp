#version 460
// Adds one buffer of a heap to another, and `salt`, which lies where a twin's slot's address would go.
#extension GL_EXT_descriptor_heap : require
#extension GL_EXT_nonuniform_qualifier : require

layout(local_size_x = 64) in;
layout(descriptor_heap) buffer Data { uint words[]; } buffers[];
layout(push_constant) uniform Push { layout(offset = 240) uint from; uint to, salt; };

void main() {
    uint at = gl_GlobalInvocationID.x;
    buffers[to].words[at] += buffers[from].words[at] + salt;
}
