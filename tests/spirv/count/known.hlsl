// The same kernels as in known.comp.
[[vk::constant_id(0)]] const uint CASE = 0;

struct Particle { float x, y, z, w, p, q, r, s; };
[[vk::binding(0)]] StructuredBuffer<float> a;
[[vk::binding(1)]] StructuredBuffer<Particle> particles;
[[vk::binding(2)]] RWStructuredBuffer<float> o;
[[vk::binding(3)]] RWStructuredBuffer<uint> bins;
groupshared float tile[2048];

float scaled(float value, float unused) { return value * 3.0; }

[numthreads(64, 1, 1)]
void main(uint3 global : SV_DispatchThreadID, uint3 local : SV_GroupThreadID) {
    uint i = global.x, l = local.x;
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
        GroupMemoryBarrierWithGroupSync();
        o[i] = tile[(63 - l) * 32];
    } else if (CASE == 6) {
        tile[l] = a[i];
        GroupMemoryBarrierWithGroupSync();
        o[i] = tile[63 - l] + tile[7];
    } else if (CASE == 7) {
        InterlockedAdd(bins[i / 4], 1);
    } else if (CASE == 8) {
        float4 v = float4(a[i], a[i + 2048], a[i + 4096], a[i + 6144]);
        float2 turned = mul(v.wx, float2x2(v.xy, v.zw));
        o[i] = dot(v, v.yzwx) + sqrt(turned.x) / turned.y + (v * v.wzyx).y;
    }
}
