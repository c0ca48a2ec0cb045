// Kernels, labels, tasks and sessions with hostile names are harmless text in every format. page/hostile.mjs has HTML.
import assert from "node:assert/strict";
import fs from "node:fs";
import {describe, it} from "node:test";
import {queryCsv} from "./duckdb.mjs";
import {assertSame, PRINTED} from "./hostile_names.mjs";
import {execute, scene} from "./runs.mjs";
import {loadTrace, traceErrors} from "./trace_processor.mjs";

const run = scene("hostile");

// Valid UTF-8 with no control character, in which no name has begun a line.
function harmless(bytes) {
    const text = new TextDecoder("utf-8", {fatal: true}).decode(bytes);
    assert.doesNotMatch(text, /[^\P{Cc}\n\t]|\tand a tab|^lines/mu);
    return text;
}
const exported = (format, ...options) => harmless(fs.readFileSync(run.export(format, ...options)));

describe("hostile names", () => {
    it("text", () => {
        for (const options of [[], ["--group-by", "label"], ["--group-by", "shape"], ["--detail", "*"]])
            assert.ok(exported("text", ...options).includes("\\x1b[31m"), options.join(" "));
    });

    it("JSON", () => {
        const report = JSON.parse(exported("json"));
        const expected = PRINTED.map(
            name => name.replace(/\\x([01].)/g, (_, code) => String.fromCharCode(parseInt(code, 16))));
        assertSame(report.kernels.map(row => row.name), expected);
        assertSame(report.tasks.map(row => row.name), [...expected, "vkWaitForFences"]);
    });

    it("CSV", () => {
        const expected = PRINTED.map(name => name.replace(/^=/, "'="));
        for (const options of [[], ["--per", "dispatch"], ["--group-by", "label"]])
            assert.doesNotMatch(exported("csv", ...options), /(^|,)"?[=+@]/m);
        assertSame(queryCsv(run.export("csv"), "select name from csv where type = 'kernel'"), expected);
        const dispatches = run.export("csv", "--per", "dispatch");
        assertSame(queryCsv(dispatches, "select distinct name from csv"), expected);
        assertSame(queryCsv(dispatches, "select distinct label from csv"), expected);
    });

    it("Perfetto", async () => {
        const select = await loadTrace(run.export("perfetto"));
        assert.deepEqual(traceErrors(select), []);
        for (const category of ["group", "label", "task"])
            assertSame(select("name", `from slice where category = '${category}' and name not like 'vk%' and
                                       name not like '% + %' group by name`));
    });

    it("dot", () => {
        const drawing = execute("dot", ["-Tsvg"], {input: exported("dot")});
        assert.doesNotMatch(drawing, /<script|<img/);
        assert.match(drawing, /say &quot;hi&quot;/);
    });

    it("Prometheus", () => {
        const label = String.raw`\w+="(?:[^"\\]|\\["\\n])*"`;
        const sample = new RegExp(String.raw`^(# .*|\w+(\{${label}(,${label})*\})? [-+.\deINaf]+)$`);
        const lines = exported("prometheus").trimEnd().split("\n");
        for (const line of lines)
            assert.match(line, sample);
        for (const name of PRINTED.slice(0, 3))
            assert.ok(lines.some(line => line.includes(JSON.stringify(name))), name);
    });

    it("diff", () => {
        for (const format of ["text", "markdown", "json"]) {
            const args = ["diff", run.folder, run.folder, "--format", format];
            const text = harmless(execute(process.env.VKLAP, args, {encoding: "buffer"}));
            assert.match(text, /calc/);
            if (format === "markdown")
                assert.doesNotMatch(text.replace(/`[^`\n]*`/g, ""), /(?<!\\)<(script|img)/);
        }
    });
});
