// Makes runs in a temporary folder, and exports them with the built command.
import {execFileSync} from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";

const home = fs.mkdtempSync(path.join(os.tmpdir(), "vklap-views-"));
process.on("exit", () => fs.rmSync(home, {recursive: true, force: true}));
let fileCount = 0;

export const environment =
    {...process.env, HOME: home, XDG_CACHE_HOME: home, XDG_CONFIG_HOME: home, XDG_STATE_HOME: home};
export const newPath = name => path.join(home, `${++fileCount}-${name}`);

export function execute(program, args, options = {}) {
    return execFileSync(program, args, {env: environment, encoding: "utf8", maxBuffer: 1 << 30, ...options});
}

export function skip(missing) {
    console.log(`skipped: ${missing} is not installed; ./dev test installs it`);
    process.exit(77);
}

// The path of something under VKLAP_DEPS. Without it the whole test is skipped.
export function dependency(relative) {
    const found = path.join(process.env.VKLAP_DEPS, relative);
    return process.env.VKLAP_DEPS && fs.existsSync(found) ? found : skip(relative);
}

class Run {
    folder = newPath("run");

    // Returns the file's path.
    export(format, ...options) {
        const file = newPath(`report.${format}`);
        execute(process.env.VKLAP, ["report", this.folder, "--format", format, "-o", file, ...options]);
        return file;
    }

    report(...options) {
        return JSON.parse(fs.readFileSync(this.export("json", ...options), "utf8"));
    }
}

const scenes = new Map();

// One of scene.c's, which is made only once. It has `startNs`, as text.
export function scene(name) {
    if (!scenes.has(name)) {
        const run = new Run();
        run.startNs = execute(process.env.VKLAP_SCENE, [name, run.folder]).trim();
        scenes.set(name, run);
    }
    return scenes.get(name);
}

export function synthesize(...settings) {
    const run = new Run();
    execute(process.env.VKLAP_SYNTHESIZE, [run.folder, ...settings]);
    return run;
}

// That of inspected_scene.c, with `modules` as files.
export function inspected(kernelCount, ...modules) {
    const run = new Run();
    execute(process.env.VKLAP_INSPECTED, [run.folder, kernelCount, ...modules]);
    return run;
}

// The file of a compute shader's module.
export function compiled(text, ...flags) {
    const source = newPath("k.comp"), module = `${source}.spv`;
    fs.writeFileSync(source, `#version 450\n${text}\n`);
    execute(dependency("glslang16/bin/glslang"), ["-V", ...flags, path.basename(source), "-o", module],
            {cwd: path.dirname(source)});
    return module;
}
