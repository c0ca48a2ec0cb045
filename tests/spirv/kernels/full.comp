#version 450
// All 256 bytes of push constants: matrices, a structure that is read whole, and an array with a computed index.
layout(local_size_x = 32) in;
layout(binding = 0) buffer Data { uint words[]; };
struct Pair { uvec2 first; uint second[2]; };
layout(push_constant) uniform Push {
    mat3 by_columns;
    layout(row_major) mat2x4 by_rows;
    Pair pair;
    uint table[40];
};

void main() {
    Pair copy = pair;
    mat2x4 matrix = by_rows;
    uint sum = copy.first.y + 3 * copy.second[1];
    sum += floatBitsToUint(by_columns[2][1]) + 5 * floatBitsToUint(matrix[1][2]) + 7 * floatBitsToUint(by_rows[0].w);
    for (uint i = gl_WorkGroupID.x; i < 40; i++)
        sum = sum * 31 + table[i];
    words[gl_GlobalInvocationID.x] = sum;
}
