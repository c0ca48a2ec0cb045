// The page has every line of the text report, and its rows in the same order.
import assert from "node:assert/strict";
import fs from "node:fs";
import {describe, it} from "node:test";
import {compiled, inspected, scene, synthesize} from "../runs.mjs";
import {withPage} from "./browser.mjs";
import {rowNames} from "./probes.mjs";

const known = scene("known");
const textOf = (run, options) => fs.readFileSync(run.export("text", ...options), "utf8");

// Both are compared without blanks, bars, backquotes and colons.
const squeezed = text => text.replace(/[\s█-▏#`:]/g, "");

// The text as the page would word it: a finding's first line differs, and the page needs no command for its own code.
const expectedLines = text => text.replace(/For counts by line:\n.*/, "").replace(/And \d+ more \(--top all shows them\)\./, "")
    .replace(/^ +\d+\. (.*?)(?:: ([\d.]+) points)? +\[(\w+), (\w+)\]$/gm,
             (_, title, points, kind, priority) => `${title} ${priority} ${kind} ${points ? `−${points} points` : ""}`)
    .split("\n").filter(squeezed);

// All that the page shows, with each inspected kernel picked in turn, less the tables' tags and dashes.
const shownText = page => page.evaluate(() => {
    for (const extra of document.querySelectorAll(".table .tag, .table td.quiet"))
        extra.remove();
    return [document.body.innerText, ...Array.from(document.querySelectorAll(".picks button"), pick => {
        pick.click();
        return document.querySelector(".verdict").innerText;
    })].join("\n");
});

// A table's headings are looked for one by one, since the page adds columns. The text's `-v` lifts its own limits.
function check(run, ...options) {
    const lines = expectedLines(textOf(run, options.includes("--detail") ? options : ["-v", ...options]));
    return withPage(run.export("html", ...options), async page => {
        const shown = squeezed(await shownText(page));
        assert.ok(lines.length > 2);
        assert.deepEqual(lines.filter(line => !shown.includes(squeezed(line))), []);
    });
}

const namesInText = options =>
    Array.from(textOf(known, options).matchAll(/^ {2}(\S.*?) +\d+\.\d% (?!on the)/gm), ([, name]) => name)
        .filter(name => !/^(and \d|queue \d|.* GPU)/.test(name));

describe("the page beside the text", () => {
    for (const name of ["known", "inside", "ordered", "on_cpus", "isolated", "sampled", "paused", "capped", "empty"])
        it(`has all of the run "${name}"`, () => check(scene(name)));

    it("has all of a run of several processes", () => check(synthesize("dispatches=3000", "files=2", "kernels=6")));

    it("has all of an inspection, and of --detail", async () => {
        const run = inspected(4, compiled("layout(binding = 0) buffer B { float value; };\nvoid main() { value = 1; }", "-g"));
        await check(run, "--top", "3");
        await check(run, "--detail", "kernel_0");
    });

    for (const options of [
        ["--group-by", "label", "--label", "frame"], ["--group-by", "shape", "--kernel", "b*,reduce", "--to", "1ms"],
        ["--group-by", "queue", "--top", "1"],
    ])
        it(`follows ${options.join(" ")}`, () => check(known, ...options));

    it("names the findings that --allow hides", () => {
        const kinds = known.report().findings.map(({kind}) => kind), options = ["--allow", kinds.join()];
        assert.deepEqual(textOf(known, options).match(/(?<=--allow hides )\w+/g).sort(), kinds.sort());
        return check(known, ...options);
    });

    it("cuts the table to the costliest rows", () => withPage(known.export("html", "--top", "3"), async page => {
        assert.deepEqual(await rowNames(page), ["reduce", "blur", "blur + scale", "outer", "inner"]);
        assert.deepEqual(await rowNames(page), namesInText(["--top", "3"]));
        assert.match(await page.innerText("#kernels"), /and 2 more with 9\.6% \(--top all shows them\)/);
    }));

    for (const [order, heading, first] of [["count", "count", "blur"], ["name", "kernel", "blur"], ["max", "max", "reduce"]])
        it(`sorts by ${order}`, () => withPage(known.export("html", "--sort", order, "--top", "4"), async page => {
            assert.equal((await rowNames(page))[0], first);
            assert.deepEqual(await rowNames(page), namesInText(["--sort", order, "--top", "4"]));
            assert.equal(await page.locator("#kernels th[aria-sort]").first().innerText(), heading);
        }));
});
