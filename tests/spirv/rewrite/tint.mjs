// Has Dawn compile each entry point of a WGSL file for the Vulkan driver: node tint.mjs DAWN_FOLDER FILE
import { readFileSync } from "node:fs";
import process from "node:process";

const [folder, file] = process.argv.slice(2);
const { create } = await import(`${folder}/node_modules/webgpu/index.js`);
const code = readFileSync(file, "utf8");
const gpu = create(["backend=vulkan"]);
const adapter = await gpu.requestAdapter();
const device = await adapter.requestDevice({ requiredFeatures: ["subgroups"] });
const module = device.createShaderModule({ code });
for (const [, entryPoint] of code.matchAll(/@compute.*\nfn (\w+)/g))
    await device.createComputePipelineAsync({ layout: "auto", compute: { module, entryPoint } });
process.exit(0); // Dawn would keep the process alive
