// The page on A4, as Poppler reads the PDF back.
import assert from "node:assert/strict";
import {it} from "node:test";
import {execute, newPath, scene} from "../runs.mjs";
import {drawn, printA4, withPage} from "./browser.mjs";

// The first sheet, which has the timeline, as a list of [red, green, blue].
function pixelsOf(pdf) {
    const bytes = execute("pdftoppm", ["-r", "60", "-l", "1", pdf], {encoding: "buffer"});
    const data = bytes.subarray(/^P6\s\d+ \d+\s255\s/.exec(bytes.toString("latin1", 0, 30))[0].length);
    return Array.from({length: data.length / 3}, (_, i) => [...data.subarray(3 * i, 3 * i + 3)]);
}

const squeezed = text => text.normalize("NFKC").replace(/\s/g, "");

// A PDF also holds text that its page cuts off, so widths are checked by each word's place.
for (const [name, theme] of [["sampled", "light"], ["known", "dark"]])
    it(`prints all columns and the colour key from the ${theme} theme`, () => withPage(scene(name).export("html"), async page => {
        if (theme === "light")
            await page.click("#theme");
        await drawn(page);
        await page.evaluate(() => addEventListener(
            "beforeprint", () => window.printedWidth = parseFloat(document.getElementById("map-frame").style.width)));
        const pdf = newPath("page.pdf");
        await printA4(page, pdf);
        await page.waitForSelector(`html[data-theme=${theme}]`);
        assert.ok(await page.evaluate(() => window.printedWidth < 720), "the timeline is drawn at the paper's width");

        assert.match(execute("pdfinfo", [pdf]), /Page size: +59[56][\d.]* x 84[12]/);
        const text = squeezed(execute("pdftotext", ["-raw", pdf, "-"]));
        const rows = await page.locator(".table tr").evaluateAll(all => all.map(
            row => Array.from(row.cells, cell => cell.textContent).slice(1).join("")));
        assert.ok(rows.length > 6 && rows[0].includes("p95max"));
        assert.deepEqual(rows.filter(row => !text.replaceAll("↓", "").includes(squeezed(row))), []);
        const rights = Array.from(execute("pdftotext", ["-bbox", pdf, "-"]).matchAll(/xMax="([\d.]+)"/g), ([, x]) => Number(x));
        assert.ok(Math.max(...rights) < 568, "A4 is 595 points wide, and the margin takes 28");

        assert.match(execute("pdftotext", ["-l", "1", pdf, "-"]), /Timeline/);
        const pixels = pixelsOf(pdf), key = await page.locator("#colors li").allTextContents();
        assert.ok(key.length > 1 && text.includes(squeezed(key.join(""))), "the key's names");
        const count = test => pixels.filter(test).length;
        const isNear = wanted => pixel => pixel.every((level, i) => Math.abs(level - wanted[i]) < 12);
        assert.ok(count(isNear([0x3f, 0xb9, 0x8b])) > 20, "the colour of useful time, which is a background");
        assert.ok(count(pixel => Math.max(...pixel) < 0x30) < pixels.length / 200, "nothing is left dark");
    }));
