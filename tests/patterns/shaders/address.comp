#version 450
#extension GL_EXT_buffer_reference : require
// Reaches its input through a device address, and its output through a descriptor.

layout(buffer_reference) buffer Input { uint value; };
layout(push_constant) uniform Push { Input source; };
layout(binding = 0) buffer Output { uint word; };

void main() {
    word = source.value + 1;
}
