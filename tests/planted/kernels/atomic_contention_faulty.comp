#version 450
// Adds to a histogram of four bins, of which the first gets most. Every value is an atomic on the histogram itself.
layout(local_size_x = 256) in;
layout(binding = 0) restrict readonly buffer Source { vec4 source[]; };
layout(binding = 1) restrict buffer Result { uint bins[]; };

void main() {
    for (uint i = 0u; i < 16u; i++) {
        const uvec4 bin = max(uvec4(source[(gl_WorkGroupID.x * 16u + i) * 256u + gl_LocalInvocationID.x]), 12u) - 12u;
        for (uint part = 0u; part < 4u; part++)
            atomicAdd(bins[bin[part]], 1u); // FAULT
    }
}
