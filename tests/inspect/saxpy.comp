#version 450
// Each invocation loads 8 bytes, stores 4 and does 2 operations. Every fourth also does an atomic.

layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) buffer Y { float y[]; };
layout(binding = 2) buffer Total { uint total; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    y[i] = 3.0 * x[i] + y[i];
    if (i % 4 == 0)
        atomicAdd(total, i);
}
