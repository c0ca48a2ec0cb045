// HLSL's entry point takes its built-ins as parameters, and these are signed.
struct Push { uint scale; uint2 bias; };
[[vk::push_constant]] ConstantBuffer<Push> push;
[[vk::binding(0)]] RWStructuredBuffer<uint> words;
groupshared uint tile[32];

[numthreads(32, 1, 1)]
void main(int3 group : SV_GroupID, int index : SV_GroupIndex) {
    tile[index] = index * push.scale + push.bias.x;
    GroupMemoryBarrierWithGroupSync();
    words[group.x * 32 + index] = tile[31 - index] + group.x;
}
