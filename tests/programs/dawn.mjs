// WebGPU on Dawn, as a JavaScript user writes it: node dawn.mjs DEPS STEPS [TOGGLE,...]
// Each step runs two kernels four times in one pass, and reads the result back. It prints a checksum.
import process from "node:process";
import { checksum, openDawn } from "./open_dawn.mjs";

const [deps, steps, toggles] = process.argv.slice(2);
const gpu = await openDawn(deps, toggles);
const device = await (await gpu.requestAdapter()).requestDevice();
const { GPUBufferUsage, GPUMapMode } = globalThis;

const COUNT = 16384;
const module = device.createShaderModule({
    label: "arithmetic",
    code: `
        @group(0) @binding(0) var<storage, read_write> values: array<u32>;
        @compute @workgroup_size(64) fn add_index(@builtin(global_invocation_id) id: vec3u) { values[id.x] += id.x; }
        @compute @workgroup_size(64) fn triple(@builtin(global_invocation_id) id: vec3u) { values[id.x] *= 3u; }`,
});
const size = COUNT * Uint32Array.BYTES_PER_ELEMENT;
const values = device.createBuffer({ size, usage: GPUBufferUsage.STORAGE | GPUBufferUsage.COPY_SRC });
const readback = device.createBuffer({ size, usage: GPUBufferUsage.MAP_READ | GPUBufferUsage.COPY_DST });
// One pipeline has a label, and one has none.
const kernels = [["add_index", "add the index"], ["triple"]].map(([entryPoint, label]) => {
    const pipeline = device.createComputePipeline({ label, layout: "auto", compute: { module, entryPoint } });
    const entries = [{ binding: 0, resource: { buffer: values } }];
    return { pipeline, group: device.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries }) };
});

let sum;
for (let step = 0; step < steps; step++) {
    const encoder = device.createCommandEncoder();
    const pass = encoder.beginComputePass();
    for (let call = 0; call < 8; call++) {
        pass.setPipeline(kernels[call % 2].pipeline);
        pass.setBindGroup(0, kernels[call % 2].group);
        pass.dispatchWorkgroups(COUNT / 64);
    }
    pass.end();
    encoder.copyBufferToBuffer(values, 0, readback, 0, size);
    device.queue.submit([encoder.finish()]);
    await readback.mapAsync(GPUMapMode.READ);
    sum = checksum(new Uint8Array(readback.getMappedRange()));
    readback.unmap();
}
process.stdout.write(`${sum}\n`);
device.destroy();
process.exit(0); // Dawn would keep the process alive
