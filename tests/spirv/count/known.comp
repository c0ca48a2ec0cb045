// Kernels whose counts are known. known.hlsl has the same, and test_counts.c the answers.
#version 450
layout(local_size_x = 64) in;
layout(constant_id = 0) const uint CASE = 0;

struct Particle { float x, y, z, w, p, q, r, s; };
layout(binding = 0) readonly buffer A { float a[]; };
layout(binding = 1) readonly buffer B { Particle particles[]; };
layout(binding = 2) buffer O { float o[]; };
layout(binding = 3) buffer H { uint bins[]; };
shared float tile[2048];

float scaled(float value, float unused) { return value * 3.0; }

void main() {
    uint i = gl_GlobalInvocationID.x, l = gl_LocalInvocationID.x;
    if (CASE == 0) {
        if (i >= 1000)
            return;
        o[i] = 1.7 * a[i] + a[i + 2048];
    } else if (CASE == 1) {
        float k = 2.0;
        k = k * 3.0;
        float dead = sin(a[i + 4096]);
        o[i] = a[i] * a[i] * k;
    } else if (CASE == 2) {
        Particle whole = particles[i];
        o[i] = whole.y;
    } else if (CASE == 3) {
        o[i] = particles[i].x + particles[i].y + particles[i].z + particles[i].w + particles[i].p + particles[i].q +
               particles[i].r + particles[i].s;
    } else if (CASE == 4) {
        float sum = 0.0;
        for (uint k = 0; k < i % 4; k++)
            sum += scaled(a[k * 2048 + i], a[i + 8192] * 5.0);
        o[i] = sum;
    } else if (CASE == 5) {
        tile[l * 32] = a[i];
        barrier();
        o[i] = tile[(63 - l) * 32];
    } else if (CASE == 6) {
        tile[l] = a[i];
        barrier();
        o[i] = tile[63 - l] + tile[7];
    } else if (CASE == 7) {
        atomicAdd(bins[i / 4], 1);
    } else if (CASE == 8) {
        vec4 v = vec4(a[i], a[i + 2048], a[i + 4096], a[i + 6144]);
        vec2 turned = mat2(v.xy, v.zw) * v.wx;
        o[i] = dot(v, v.yzwx) + sqrt(turned.x) / turned.y + (v * v.wzyx).y;
    }
}
