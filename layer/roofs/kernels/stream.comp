#version 450
#extension GL_GOOGLE_include_directive : require
// In each round a workgroup moves the next 8 KiB of a footprint, and the grid goes round it again and again.
// `argument` is the footprint's last vector.
#include "trial.glsl"
layout(constant_id = 0) const uint WAY = 0u; // enum stream_way
layout(binding = 0) buffer Vectors { uvec4 vectors[]; };

// Some GPUs compress plain data.
uvec4 noise(uint at) {
    const uint mixed = at * 2654435761u;
    return uvec4(747796405u, 2891336453u, 277803737u, 2246822519u) * (mixed ^ (mixed >> 15));
}

void main() {
    uvec4 sum = uvec4(0u);
    for (uint round = 0u; round < rounds; round++) {
        const uint piece = GROUP * rounds + round, at = ((piece * 512u) & argument) + OWN;
        if (WAY == 0u) {
            const uvec4 value = noise(at);
            vectors[at] = value;
            vectors[at + 128u] = value.yzwx * 3u;
            vectors[at + 256u] = value.zwxy * 5u;
            vectors[at + 384u] = value.wxyz * 7u;
        } else if (WAY == 1u) {
            sum ^= vectors[at] ^ vectors[at + 128u] ^ vectors[at + 256u] ^ vectors[at + 384u];
        } else {
            const uint from = ((piece * 256u) & (argument / 2u)) + OWN, to = from + argument / 2u + 1u;
            const uvec4 first = vectors[from], second = vectors[from + 128u];
            vectors[to] = first;
            vectors[to + 128u] = second;
        }
    }
    KEEP(sum.x ^ sum.y ^ sum.z ^ sum.w);
}
