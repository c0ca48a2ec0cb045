#version 450
// No push constants, a specialised workgroup size, and returns from several depths.
layout(local_size_x = 16, local_size_x_id = 0, local_size_y = 2) in;
layout(binding = 0) buffer Data { uint words[]; };

void main() {
    uint at = gl_WorkGroupID.x * gl_WorkGroupSize.x * gl_WorkGroupSize.y + gl_LocalInvocationIndex;
    if (at % 3 == 0)
        return;
    for (uint turn = 0; turn < 9; turn++) {
        words[at] += turn * gl_NumWorkGroups.x + 1;
        if (turn == at % 11)
            return;
    }
    words[at] ^= 0x5500;
}
