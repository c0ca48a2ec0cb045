// The page's filter finds the rows that `vklap report -k` keeps.
import assert from "node:assert/strict";
import fs from "node:fs";
import {it} from "node:test";
import {inflateSync} from "node:zlib";
import {scene} from "./runs.mjs";

// Node.js takes a .js file for a module only beside a package.json.
const source = fs.readFileSync(new URL("../../analysis/render/page/assets/patterns.js", import.meta.url));
const {filterRows} = await import(`data:text/javascript;base64,${source.toString("base64")}`);

const run = scene("variants");
const reportedRows = report => [...report.kernels, ...report.mixed_groups, ...report.operations];
const namesOf = list => list.map(row => row.name).sort();
// The first line of the page's data is its model.
const [, model] = /id="data">(.*)/.exec(fs.readFileSync(run.export("html"), "utf8"));
const {rows} = JSON.parse(inflateSync(Buffer.from(model, "base64")));

function assertSame(filter) {
    assert.deepEqual(namesOf(filterRows(rows, filter)), namesOf(reportedRows(run.report(`--kernel=${filter}`))), filter);
}

it("takes names as they are shown, variants and hashes", () => {
    assert.equal(rows.length, 17);
    [...namesOf(rows), "mul_mat", "mul_mat (64x1x1)", "mul_mat (16x1x1)", "mul_mat [0=8]", "mul_mat [1=1.5 0=8]",
     "mul_mat [0=-1]", "mul_mat [0=0xffffffff]", "mul_mat [1=0x40000000]", "mul_mat [2=0.5]", "mul_mat [3=1]",
     "mul_mat []", "mul_mat*]", "ABCDEF01", "0xabcdef0212345678", "abcdef0", "any @abcdef00.1"].forEach(assertSame);
});

it("takes the other names that a kernel could have had", () => {
    assert.deepEqual(namesOf(filterRows(rows, "gblur")), ["smooth"]);
    assert.deepEqual(namesOf(filterRows(rows, "step")), ["left", "right"]);
    ["gblur", "g*", "gblur (64x1x1)", "step", "s*", "left", "common"].forEach(assertSame);
});

it("takes lists of shell patterns", () => {
    ["rope", "rope*", "*ope*", " Rope , up* ,", ",", "mul_mat_???", "a\\*b", "a[*]b", "caf?", "caf??", "[!a-r]*", "[^a-r]*",
     "[[:upper:]]*", "*[[:digit:]]", "*[]]", "x[a-]y]", "[", "*\\", "f<a", "*b>", "[z-a]*"].forEach(assertSame);
});

it("agrees on random patterns", () => {
    const parts = ["*", "*", "*", "?", "[", "]", "!", "-", "\\", ",", "a", "o", "e", "m", "[a-m]", "[!b]"];
    let seed = 1;
    const next = () => parts[(seed = seed * 48271 % 0x7fffffff) % parts.length];
    for (let i = 0; i < 40; i++)
        assertSame(`${next()}${next()}*${next()}`);
});

it("is not held up by a pattern that would make a regular expression backtrack", () => {
    assert.deepEqual(filterRows([{name: "a".repeat(1000)}], `${"*a".repeat(500)}b,${"[".repeat(1e6)}`), []);
});
