// The same as saxpy.comp.

[[vk::binding(0)]] StructuredBuffer<float> x;
[[vk::binding(1)]] RWStructuredBuffer<float> y;
[[vk::binding(2)]] RWStructuredBuffer<uint> total;

[numthreads(64, 1, 1)]
void main(uint3 id : SV_DispatchThreadID) {
    y[id.x] = 3.0 * x[id.x] + y[id.x];
    if (id.x % 4 == 0)
        InterlockedAdd(total[0], id.x);
}
