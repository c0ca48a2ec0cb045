// What CUDA does with the same work: `reference roofs` prints the best rates that it reaches, and `reference twins`
// runs five kernels of tests/planted once each, as `planted_kernels 8192` does. The benchmarks compile it with nvcc.
#include <cuda_fp16.h>
#include <cstdio>
#include <cstdlib>
#include <cstring>

static void check(cudaError_t error) {
    if (error != cudaSuccess) {
        fprintf(stderr, "%s\n", cudaGetErrorString(error));
        exit(1);
    }
}

__device__ unsigned global_id() { return blockIdx.x * blockDim.x + threadIdx.x; }

__global__ void fill(float *values) {
    const unsigned mixed = global_id() * 2654435761u;
    values[global_id()] = (mixed ^ mixed >> 15) * 2246822519u >> 28;
}

// The roofs

__global__ void stream_write(uint4 *to) {
    const unsigned mixed = global_id() * 2654435761u;
    to[global_id()] = make_uint4(mixed, mixed * 747796405u, mixed * 2891336453u, mixed * 277803737u);
}

__global__ void stream_read(uint4 *from, unsigned never) {
    unsigned sum = 0;
    for (unsigned i = 0; i < 4; i++) {
        const uint4 value = from[(blockIdx.x * 4 + i) * blockDim.x + threadIdx.x];
        sum ^= value.x ^ value.y ^ value.z ^ value.w;
    }
    if (sum & never)
        from->x = sum;
}

__global__ void stream_copy(const uint4 *from, uint4 *to) { to[global_id()] = from[global_id()]; }

__device__ float step(float z, float c) { return fmaf(z, z, c); }
__device__ double step(double z, double c) { return fma(z, z, c); }
__device__ __half2 step(__half2 z, __half2 c) { return __hfma2(z, z, c); }

enum { CHAINS = 8, STEPS = 2048 };

template <typename Number> __global__ void arithmetic(Number *values, Number c, unsigned never) {
    Number z[CHAINS];
    for (int chain = 0; chain < CHAINS; chain++)
        z[chain] = values[chain * blockDim.x + threadIdx.x];
#pragma unroll 32
    for (int i = 0; i < STEPS; i++)
        for (int chain = 0; chain < CHAINS; chain++)
            z[chain] = step(z[chain], c);
    Number all = c;
    for (int chain = 0; chain < CHAINS; chain++)
        all = step(z[chain], all);
    values[never ? global_id() : CHAINS * blockDim.x + global_id() % 65536] = all;
}

template <typename Launch> static void print_best(const char *name, double work, Launch launch) {
    cudaEvent_t start, end;
    check(cudaEventCreate(&start));
    check(cudaEventCreate(&end));
    float least_ms = 1e9f;
    for (int run = 0; run < 20; run++) {
        float ms;
        launch(); // keeps the GPU busy while the host queues the rest
        check(cudaEventRecord(start));
        launch();
        check(cudaEventRecord(end));
        check(cudaEventSynchronize(end));
        check(cudaEventElapsedTime(&ms, start, end));
        least_ms = ms < least_ms ? ms : least_ms;
    }
    check(cudaGetLastError());
    printf(" %s=%.0f", name, work * 1e3 / least_ms);
}

static void roofs() {
    const size_t bytes = size_t(2) << 30, vectors = bytes / sizeof(uint4);
    const unsigned groups = 16384;
    const double operations = 2.0 * CHAINS * STEPS * 256 * groups;
    uint4 *data;
    check(cudaMalloc(&data, bytes));
    check(cudaMemset(data, 0, bytes));
    printf("@");
    print_best("fp32", operations, [=] { arithmetic<<<groups, 256>>>((float *)data, -0.25f, 0); });
    print_best("fp64", operations, [=] { arithmetic<<<groups, 256>>>((double *)data, -0.25, 0); });
    const __half2 pair = __float2half2_rn(-0.25f);
    print_best("fp16", 2 * operations, [=] { arithmetic<<<groups, 256>>>((__half2 *)data, pair, 0); });
    print_best("write", bytes, [=] { stream_write<<<vectors / 512, 512>>>(data); });
    print_best("read", bytes, [=] { stream_read<<<vectors / 1024, 256>>>(data, 0); });
    print_best("copy", bytes, [=] { stream_copy<<<vectors / 512, 256>>>(data, data + vectors / 2); });
    print_best("memcpy", bytes, [=] { cudaMemcpyAsync(data + vectors / 2, data, bytes / 2, cudaMemcpyDefault); });
    printf("\n");
}

// The twins

extern "C" __global__ void small_grid_fixed(const float4 *source, float4 *result, unsigned side) {
    for (unsigned i = global_id(); i < side * side / 4; i += gridDim.x * 256) {
        const float4 v = source[i];
        result[i] = make_float4(fmaf(v.x, 3, 1), fmaf(v.y, 3, 1), fmaf(v.z, 3, 1), fmaf(v.w, 3, 1));
    }
}

extern "C" __global__ void scattered_access_faulty(const float *source, float *result, unsigned side) {
    for (unsigned step = 0; step < 32; step += 8) {
        const unsigned x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 32 + threadIdx.y + step;
        result[x * side + y] = source[y * side + x];
    }
}

extern "C" __global__ void repeated_loads_faulty(const float *source, float *result) {
    const unsigned point = blockIdx.x, polynomials = gridDim.y * 256, polynomial = blockIdx.y * 256 + threadIdx.x;
    const float x = point * 0.03125f;
    float value = 0;
    for (unsigned k = 0; k < 32; k++)
        value = fmaf(value, x, source[k * polynomials + polynomial]);
    result[point * polynomials + polynomial] = value;
}

extern "C" __global__ void bank_conflicts_faulty(const float *source, float *result, unsigned passes) {
    __shared__ float rows[128][32];
    const unsigned own = threadIdx.x, first = blockIdx.x * 128 * 32;
    for (unsigned i = 0; i < 32; i++)
        rows[i * 4 + own / 32][own % 32] = source[first + i * 128 + own];
    __syncthreads();
    for (unsigned pass = 0; pass < passes; pass++) {
        float sum = 0;
        for (unsigned i = 0; i < 32; i++)
            rows[own][i] = sum += rows[own][i];
        __syncthreads();
    }
    for (unsigned i = 0; i < 32; i++)
        result[first + i * 128 + own] = rows[i * 4 + own / 32][own % 32];
}

extern "C" __global__ void divergence_faulty(const float4 *source, float4 *result, unsigned rounds) {
    const float4 v = source[global_id()], c = make_float4(v.x / -32, v.y / -32, v.z / -32, v.w / -32);
    float4 z = c;
    if (global_id() % 8 == 0)
        for (unsigned done = 0; done < rounds; done += 32)
            for (unsigned again = 0; again < 32; again++)
                z = make_float4(step(z.x, c.x), step(z.y, c.y), step(z.z, c.z), step(z.w, c.w));
    result[global_id()] = z;
}

static void twins() {
    const unsigned side = 8192, elements = side * side;
    float *source, *result;
    check(cudaMalloc(&source, elements * sizeof(float)));
    check(cudaMalloc(&result, elements * sizeof(float)));
    fill<<<elements / 256, 256>>>(source);
    small_grid_fixed<<<elements / 2048, 256>>>((float4 *)source, (float4 *)result, side);
    scattered_access_faulty<<<dim3(side / 32, side / 32), dim3(32, 8)>>>(source, result, side);
    repeated_loads_faulty<<<dim3(32, elements / 32 / 256), 256>>>(source, result);
    bank_conflicts_faulty<<<elements / 4096, 128>>>(source, result, 2);
    divergence_faulty<<<elements / 4096, 256>>>((float4 *)source, (float4 *)result, 4096);
    check(cudaGetLastError());
    check(cudaDeviceSynchronize());
}

int main(int argc, char **argv) {
    if (argc == 2 && strcmp(argv[1], "roofs") == 0)
        roofs();
    else if (argc == 2 && strcmp(argv[1], "twins") == 0)
        twins();
    else
        return fputs("usage: reference roofs|twins\n", stderr), 2;
}
