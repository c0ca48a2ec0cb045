import assert from "node:assert/strict";
import {after, describe, it} from "node:test";
import {closeBrowser, columnTexts, rowNames, withPage} from "./browser.mjs";
import {scene} from "./runs.mjs";
import {picture} from "./timeline.mjs";

const known = scene("known"), file = known.export("html"), report = known.report();

describe("the page", () => {
    after(closeBrowser);

    it("shows the report's score, findings and tasks", () => withPage(file, async page => {
        assert.equal(await page.innerText("#score"), report.score.toFixed(0));
        assert.equal(await page.locator(".finding").count(), report.findings.length);
        const first = await page.locator(".finding").first().innerText();
        assert.match(first, /gpu_starved/);
        assert.ok(first.includes(`−${report.findings[0].points.toFixed(1)} points`), first);
        assert.deepEqual(await columnTexts(page, "tasks", 1), ["vkWaitForFences"]);
        assert.deepEqual(await columnTexts(page, "tasks", 3), ["2"]);
        assert.match(await page.innerText("#merged"), /^All 16 slices/);
    }));

    it("says what filled the gaps, and each session's self time", () => withPage(file, async page => {
        const first = await page.locator(".finding").first().innerText();
        assert.match(first, /Meanwhile, the host was: allocating \(30.0 ms\)/);
        assert.deepEqual((await columnTexts(page, "kernels", 4)).slice(0, 4), ["–", "200 µs", "–", "100 µs"]);
    }));

    it("does not take findings that are allowed for none", () =>
        withPage(known.export("html", "--allow", report.findings.map(({kind}) => kind).join()), async page =>
            assert.match(await page.innerText("#no-findings"), /^Every finding is allowed.*gpu_starved/)));

    it("shows running time beside cost, and what stamps timed", () => withPage(scene("inside").export("html"), async page => {
        assert.match(await page.innerText("#setting"), /by kernel clocks/);
        assert.deepEqual(await rowNames(page), ["norm", "legacy", "attend", "rope"]);
        assert.deepEqual((await columnTexts(page, "kernels", 6)).slice(0, 2), ["10.0 µs", "9.00 µs"]);
        assert.deepEqual((await columnTexts(page, "kernels", 7)).slice(0, 2), ["8.00 µs", "–"]);
        assert.match(await page.innerText("#warnings"), /Stamps timed 30 dispatches of legacy/);
        assert.match(await page.locator(".finding").first().innerText(), /barrier_gaps/);
    }));

    it("sorts and filters the table, by pointer and by keyboard", () => withPage(file, async page => {
        assert.deepEqual(await rowNames(page), ["reduce", "outer", "blur", "inner", "blur + scale", "scale", "upload"]);
        assert.deepEqual((await columnTexts(page, "kernels", 3)).slice(0, 3), ["400 µs", "300 µs", "280 µs"]);
        await page.click("#kernels th >> text=Calls");
        assert.deepEqual((await rowNames(page)).slice(0, 2), ["blur", "scale"]);
        await page.focus("#kernels th >> text=Name");
        await page.keyboard.press("Enter");
        assert.deepEqual((await rowNames(page)).slice(0, 3), ["blur", "blur + scale", "inner"]);
        await page.keyboard.press("Enter");
        assert.equal((await rowNames(page))[0], "upload");
        assert.equal(await page.getAttribute("#kernels th", "aria-sort"), "descending");
        await page.fill("#filter", "SCA");
        assert.deepEqual(await rowNames(page), ["scale", "blur + scale"]);
    }));

    it("follows the system's theme, and can be switched", () => withPage(file, async page => {
        const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
        const dark = await picture(page);
        assert.equal(await background(), "rgb(13, 16, 22)");
        await page.click("#theme");
        assert.equal(await background(), "rgb(243, 245, 248)");
        assert.notEqual(await picture(page), dark);
    }, {colorScheme: "dark"}));

    it("allows nothing but its own script and style", () => withPage(file, async page => {
        const policy = await page.getAttribute("meta[http-equiv=Content-Security-Policy]", "content");
        assert.match(policy, /^default-src 'none';.* style-src 'sha256-[^' ]{44}'; script-src 'sha256-[^' ]{44}'$/);
    }));

    it("has the rows of another grouping, and says what --top left out", () => {
        return withPage(known.export("html", "--group-by", "queue", "--top", "1"), async page => {
            assert.deepEqual(await columnTexts(page, "kernels", 3), ["430 µs"]);
            assert.match(await page.innerText("#kernels"), /\d more rows? did not fit/);
        });
    });

    it("says why a run is empty", () => withPage(scene("empty").export("html"), async page => {
        assert.equal(await page.innerText("#score"), "–");
        assert.match(await page.innerText("#no-findings"), /dispatch/);
        assert.ok(await page.isHidden("#timeline"));
    }));
});
