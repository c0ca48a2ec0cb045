// The views of an inspection, on scripted counts. With VKLAP_PICTURES=DIR it leaves screenshots there.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import {after, it} from "node:test";
import {closeBrowser, drawn, withPage} from "./browser.mjs";
import {compiled, execute, inspected, newPath} from "./runs.mjs";

after(closeBrowser);

const DECLARATIONS = "layout(local_size_x = 256) in;\nlayout(binding = 0) buffer B { float values[]; };";
const STORE = "values[gl_GlobalInvocationID.x * 8] = 1.0;";
const HOSTILE = "</script><script>window.harmed = 1</script>\x1b]0;title\x07\u202e";
const plain = `${DECLARATIONS}\n// ${HOSTILE}\nvoid main() {\r\n\t${STORE}\n}`;
const withSource = compiled(plain, "-g"), bare = compiled(plain);
const matrices = compiled(`#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
${DECLARATIONS}
void main() {
    coopmat<float, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator> m =
        coopmat<float, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator>(2.0);
    coopMatStore(m, values, 0, 16, gl_CooperativeMatrixLayoutRowMajor);
    ${STORE}
}`, "--target-env", "vulkan1.3");

const vklap = (...args) => execute(process.env.VKLAP, args, {stdio: "pipe"});
const detail = (module, ...options) => vklap("report", inspected(1, module).folder, "--detail", "kernel_0", ...options);
const many = inspected(200, withSource, bare, matrices);

async function picture(page, name) {
    await drawn(page);
    if (process.env.VKLAP_PICTURES)
        await page.locator("#inside").screenshot({path: path.join(process.env.VKLAP_PICTURES, `${name}.png`)});
}

// The roofline's labels that touch a dot. It must name its memory.
const touchingLabels = page => page.locator(".roofline svg").evaluate(svg => {
    const labels = [...svg.querySelectorAll(".roof-name, .name")];
    const touch = (a, b) => a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
    return labels.some(label => label.textContent.startsWith("memory")) && labels.filter(
        label => [...svg.querySelectorAll("circle")].some(dot => touch(label.getBBox(), dot.getBBox()))).map(
        label => label.textContent);
});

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

it("draws every kernel, and shows the picked one's code", () => withPage(many.export("html"), async page => {
    assert.equal(await page.locator(".roofline circle").count(), 200);
    assert.match(await page.innerText("#inside .toolbar"), /holds the program's shader code/);
    await page.locator(".picks button", {hasText: /^kernel_0\d/}).click();
    assert.match(await page.innerText(".listing .fault"), /32\/4\s+6\s+values\[.*scattered_access/);
    assert.match(await page.innerText("#inside"), /<img src=x>(.|\n)*<script>window.harmed/);
    await picture(page, "many");
    await page.locator(".roofline circle", {hasText: "kernel_1\n"}).first().dispatchEvent("click");
    await page.locator(".picks button[title=kernel_1]").click();
    assert.match(await page.innerText(".verdict"), /^kernel_1\n/);
    assert.match(await page.innerText(".code"), /OpStore/);
    assert.deepEqual(await touchingLabels(page), []);
    await page.setViewportSize({width: 390, height: 800});
    await page.click("#theme");
    await picture(page, "narrow");
    assert.ok(await page.locator("#inside").evaluate(card => card.scrollWidth <= card.clientWidth));
    assert.deepEqual(await page.evaluate(() => [window.harmed, document.images.length]), [undefined, 0]);
}));

it("draws one kernel", () => withPage(inspected(1, withSource).export("html"), async page => {
    assert.equal(await page.locator(".roofline circle.picked").count(), 1);
    assert.doesNotMatch(await page.locator(".roofline").innerHTML(), /NaN|Infinity/);
    assert.deepEqual(await touchingLabels(page), []);
    await picture(page, "one");
}, {colorScheme: "dark"}));
