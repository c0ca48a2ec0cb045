// An inspection in the terminal, on scripted counts.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import {it} from "node:test";
import {compiled, execute, inspected, newPath} from "./runs.mjs";
import {bare, DECLARATIONS, matrices, plain, STORE, withSource} from "./shaders.mjs";

const vklap = (...args) => execute(process.env.VKLAP, args, {stdio: "pipe"});
const detail = (module, ...options) => vklap("report", inspected(1, module).folder, "--detail", "kernel_0", ...options);
const many = inspected(200, withSource, bare, matrices);

it("gives a few verdicts of three lines, and the rest on request", () => {
    const verdicts = (...options) => vklap("report", many.folder, ...options).match(/^ {2}kernel_\d+: /gm).length;
    assert.deepEqual([verdicts(), verdicts("--top", "all")], [5, 200]);
    const text = vklap("report", many.folder);
    assert.match(text, /kernel_0: \d+% of its limit, .*\n.*sectors.*\n.*k.comp:6: saves up to.*(\n {6}.*)?\n {2}kernel_/);
    assert.match(text, /195 more/);
    assert.match(vklap("report", many.folder, "-v"), /It is near its limit/);
});

it("puts counts beside the source, which stays text", () => {
    const text = detail(withSource);
    assert.match(text, /32\/4 +6 +> +values\[gl_Global.*\n +\^ scattered_access/);
    assert.match(text, / 4 +\/\/ <\/script>.*\\x1b/);
    assert.match(text, / 1 +#version 450/);
    assert.match(text, /shows the program's\s+shader\s+code/);
    assert.ok(![..."\x1b\x07\u202e\r\t"].some(letter => text.includes(letter)));
});

it("follows #line, and text that is continued", () => {
    const padding = `// ${"padding ".repeat(12)}\n`.repeat(3000);
    const module = compiled(`${DECLARATIONS}\n${padding}#line 9000\nvoid main() {\n${STORE}\n}`, "-g");
    assert.match(detail(module), /\(\d+ more\)(.|\n)*32\/4 +9001 +> +values/);
    assert.ok(detail(module, "-v").split("\n").length > 3000);
});

it("disassembles a module with no source, also one that is newer than the tools", () => {
    assert.match(detail(bare), /outside loops: binding 0(.|\n)*32\/4 +> +OpStore %\d+ %float_1/);
    assert.match(detail(matrices), /OpCooperativeMatrixStoreKHR(.|\n)*32\/4 +> +OpStore %\d+ %float_1/);
});

it("numbers the ids of a module whose names are very long", () => {
    const name = "v".repeat(1020);
    const module = compiled(`${DECLARATIONS}\nfloat ${name};\nvoid main() {\n${name} = 2.0;\n${STORE}\n}`);
    assert.match(detail(module), /OpStore %\d+ %\d+/);
    assert.doesNotMatch(detail(module), /vvvv/);
});

it("writes code out as it went in, and does without what is missing", () => {
    const run = inspected(2, withSource, bare), output = newPath("out");
    vklap("spirv", run.folder, "kernel_0", "-o", `${output}.spv`);
    assert.deepEqual(fs.readFileSync(`${output}.spv`), fs.readFileSync(withSource));
    assert.equal(vklap("spirv", run.folder, "kernel_0", "-f", "source"), `#version 450\n${plain}\n`);
    vklap("spirv", run.folder, "kernel_1", "-o", `${output}.spvasm`);
    execute("spirv-as", ["--target-env", "vulkan1.0", `${output}.spvasm`, "-o", `${output}.spv`]);
    execute("spirv-val", [`${output}.spv`]);
    assert.throws(() => vklap("spirv", run.folder, "kernel_1", "-f", "source"), /carries no source/);
    assert.throws(() => vklap("spirv", run.folder, "kernel", "-f", "source"), /no kernel is named(.|\n)*kernel_1/);
    for (const file of fs.readdirSync(run.folder).filter(name => name.endsWith(".spv")))
        fs.rmSync(path.join(run.folder, file));
    assert.throws(() => vklap("spirv", run.folder, "kernel_0", "-o", output), /missing from the run's folder/);
    const text = vklap("report", run.folder, "--detail", "kernel_0");
    assert.match(text, /By source line(.|\n)*32\/4 +6 +>/);
    assert.doesNotMatch(text, /shader\s+code/);
});
