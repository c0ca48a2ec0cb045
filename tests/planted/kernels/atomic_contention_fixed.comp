#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require
// Adds to a histogram of four bins. Values are counted by invocation, subgroup and workgroup before they reach it.
layout(local_size_x = 256) in;
layout(binding = 0) restrict readonly buffer Source { vec4 source[]; };
layout(binding = 1) restrict buffer Result { uint bins[]; };
shared uint totals[4];

void main() {
    const uint own = gl_LocalInvocationID.x;
    if (own < 4u)
        totals[own] = 0u;
    uint counts = 0u; // a byte for each bin
    for (uint i = 0u; i < 16u; i++) {
        const uvec4 bin = max(uvec4(source[(gl_WorkGroupID.x * 16u + i) * 256u + own]), 12u) - 12u;
        const uvec4 ones = uvec4(1u) << 8u * bin;
        counts += ones.x + ones.y + ones.z + ones.w;
    }
    const uvec4 sums = subgroupAdd(uvec4(counts) >> uvec4(0u, 8u, 16u, 24u) & 255u);
    barrier();
    if (gl_SubgroupInvocationID < 4u)
        atomicAdd(totals[gl_SubgroupInvocationID], sums[gl_SubgroupInvocationID]);
    barrier();
    if (own < 4u)
        atomicAdd(bins[own], totals[own]);
}
