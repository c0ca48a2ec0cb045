#version 450
#extension GL_EXT_buffer_reference : require
// SPIR-V 1.6, so LocalSizeId, with a source file and a device address.
layout(local_size_x_id = 0, local_size_y_id = 1, local_size_z = 2) in;
layout(buffer_reference) buffer Words { uint words[]; };
layout(push_constant) uniform Push { Words target; };

void main() { target.words[gl_GlobalInvocationID.x] = 1; }
