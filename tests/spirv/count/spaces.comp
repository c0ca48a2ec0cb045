// More kernels whose counts are known: other kinds of memory, large grids and long loops.
#version 450
#extension GL_EXT_buffer_reference : require
layout(local_size_x = 64) in;
layout(constant_id = 0) const uint CASE = 0;
layout(constant_id = 1) const uint PITCH = 1;

layout(buffer_reference, buffer_reference_align = 16) readonly buffer Vectors { vec4 at[]; };
layout(buffer_reference, buffer_reference_align = 4, row_major) readonly buffer Turns { mat4 at[]; };
layout(push_constant) uniform Push { Vectors vectors; };
layout(binding = 0) readonly buffer A { float a[]; };
layout(binding = 0) readonly buffer Wide { vec4 wide[]; };
layout(binding = 1) readonly buffer B { float b[]; };
layout(binding = 2) buffer O { float o[]; };
layout(binding = 4) uniform U { layout(row_major) mat4 turn; };
layout(binding = 5, r32ui) uniform uimage2D picture;
shared float tile[64][PITCH];
shared vec4 quads[64];

void main() {
    uint i = gl_GlobalInvocationID.x, l = gl_LocalInvocationID.x;
    if (CASE == 0) {
        vec4 v = vectors.at[i];
        o[i] = v.x + v.y + v.z + v.w;
    } else if (CASE == 1) {
        o[i] = dot(turn[1], wide[i]);
    } else if (CASE == 2) {
        imageStore(picture, ivec2(l, gl_WorkGroupID.x), uvec4(i));
        o[i] = imageLoad(picture, ivec2(l, gl_WorkGroupID.x)).x;
        imageAtomicAdd(picture, ivec2(l / 2, 63), 1);
    } else if (CASE == 3) {
        float sum = 0.0;
        for (uint k = l; k < 512; k += 64)
            sum += a[gl_WorkGroupID.x * 512 + k] * b[k];
        o[i] = sum;
    } else if (CASE == 4) { // every other workgroup is scattered
        o[i] = a[gl_WorkGroupID.x % 2 == 0 ? i : i * 8];
    } else if (CASE == 5) {
        tile[l][0] = a[i];
        barrier();
        o[i] = tile[63 - l][0];
    } else if (CASE == 6) {
        quads[l] = wide[i];
        barrier();
        o[i] = length(quads[63 - l]);
    } else if (CASE == 7) {
        o[i] = a[i + 7] + a[i + 8] + a[i + 9];
    } else if (CASE == 8) { // nearly all the turns that lavapipe 22 allows
        float sum = 0.0;
        for (uint k = 0; k < 60000; k++)
            sum += a[(k * 64 + l) % 4096];
        o[i] = sum;
    } else if (CASE == 9) { // far out of bounds
        o[i] = a[i * 0x01234560 + 0x10000000] * 0.0 + 1.0;
    } else if (CASE == 10) { // many blocks, and the nth adds for n lanes
        float sum = a[i];
#define FOUR(n) if (l < n + 1) sum += 1.0; if (l < n + 2) sum += 2.0; if (l < n + 3) sum += 3.0; if (l < n + 4) sum += 4.0;
        FOUR(0) FOUR(4) FOUR(8) FOUR(12)
        o[i] = sum;
    } else if (CASE == 11) { // a scale among the values that it is for
        o[i] = (a[2 * i] + a[2 * i + 1]) * a[i / 4 * 8];
    } else if (CASE == 12) { // a column that has a word in each row
        vec4 v = Turns(vectors).at[i][1];
        o[i] = v.x + v.y + v.z + v.w;
    } else if (CASE == 13) { // so many loads that a twin for a CPU is lean
        float sum = 0.0;
#define ONE(n) if (l != 64 + n) sum += a[2048 * (n) + i] + b[2048 * (n) + i];
#define SIX(n) ONE(n) ONE(n + 1) ONE(n + 2) ONE(n + 3) ONE(n + 4) ONE(n + 5)
        SIX(0) SIX(6) SIX(12) SIX(18) SIX(24) SIX(30)
        o[i] = sum;
    }
}
