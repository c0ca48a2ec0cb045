#version 450
// Makes the input, whole numbers from 0 to 15 as source_value() does, and clears the output.
layout(local_size_x = 256) in;
layout(binding = 0) restrict writeonly buffer Source { vec4 source[]; };
layout(binding = 1) restrict writeonly buffer Result { vec4 result[]; };

void main() {
    const uint i = gl_GlobalInvocationID.x + gl_WorkGroupID.y * gl_NumWorkGroups.x * 256u;
    const uvec4 mixed = (4u * i + uvec4(0u, 1u, 2u, 3u)) * 2654435761u;
    source[i] = vec4((mixed ^ (mixed >> 15)) * 2246822519u >> 28);
    result[i] = vec4(0.0);
}
