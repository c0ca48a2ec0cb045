// What the programs on Dawn share.
import { createHash } from "node:crypto";

// Gives what a browser has as navigator.gpu, with Dawn's `toggles` switched on.
export async function openDawn(deps, toggles) {
    const { create, globals } = await import(`${deps}/dawn/node_modules/webgpu/index.js`);
    const gpu = create(["backend=vulkan", ...(toggles ? [`enable-dawn-features=${toggles}`] : [])]);
    Object.assign(globalThis, globals);
    Object.defineProperty(globalThis, "navigator", { value: { gpu }, configurable: true });
    return gpu;
}

export const checksum = (view) => createHash("sha1").update(view).digest("hex").slice(0, 8);
