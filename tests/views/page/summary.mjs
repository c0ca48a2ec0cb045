// The page's summary, terms and tables, as a user meets them.
import assert from "node:assert/strict";
import fs from "node:fs";
import {describe, it} from "node:test";
import {newPath, scene, synthesize} from "../runs.mjs";
import {isFirefox, PHONE, tap, withPage} from "./browser.mjs";
import {columnTexts, picture, rowNames} from "./probes.mjs";

const known = scene("known"), file = known.export("html"), report = known.report();
const onCpus = scene("on_cpus").export("html");
const heading = (page, words) => page.locator("#kernels th button", {hasText: words}).first();
const meaning = async page => await page.isVisible("#meaning") ? page.innerText("#meaning") : "";

describe("the page", () => {
    it("shows the report's score, findings and tasks, under a strict policy", () => withPage(file, async page => {
        assert.equal(await page.innerText("#score"), report.score.toFixed(0));
        assert.equal(await page.locator(".finding").count(), report.findings.length);
        const first = await page.locator(".finding").first().innerText();
        assert.match(first, /gpu_starved/);
        assert.ok(first.includes(`−${report.findings[0].points.toFixed(0)} points`), first);
        assert.deepEqual(await columnTexts(page, "tasks", "task"), ["vkWaitForFences"]);
        assert.deepEqual(await columnTexts(page, "tasks", "polls"), ["2"]);
        assert.match(await page.innerText("#merged"), /^All 16 slices/);
        const policy = await page.getAttribute("meta[http-equiv=Content-Security-Policy]", "content");
        assert.match(policy, /^default-src 'none';.* style-src 'sha256-[^' ]{44}'; script-src 'sha256-[^' ]{44}'$/);
    }));

    for (const [name, why, next] of [
        ["empty", /submitted no compute work\./, /^Check that the program's options send .*\.$/],
        ["unstarted", /paused, and was never started\. Next time, type vklap start/, /run without --paused\.$/],
        ["isolated", /isolate mode adds barriers.*\./, /run the program again without --mode isolate\.$/],
    ])
        it(`explains the ${name} run, and what to do next`, () => withPage(scene(name).export("html"), async page => {
            const lines = await page.locator("#standing p").allInnerTexts();
            assert.match(lines[0], why);
            assert.match(lines[1], next);
            assert.ok(await page.isHidden("#dial") && await page.isHidden("#findings"));
            assert.equal(await page.isHidden("#timeline"), name !== "isolated");
        }));

    it("gives a sampled run's score and errors", () => withPage(scene("sampled").export("html"), async page => {
        assert.match(await page.innerText("#score"), /^\d+$/);
        assert.match(await page.innerText("#standing"), /Sampled 1 in 10: .* are estimates.*\. For exact times, run without --sample\./);
        assert.match((await columnTexts(page, "kernels", "error"))[0], /^[\d.]+ [µm]s$/);
        await heading(page, "error").hover();
        assert.match(await meaning(page), /19 times in 20/);
    }));

    it("scores each stretch of a paused run", () => withPage(scene("paused").export("html"), async page => {
        assert.match(await page.innerText("#standing"),
                     /Recorded in 2 stretches.*\s+1\. from .*: score (99|100), .*\s+2\. from .*: score 50, .* 10 dispatches/);
    }));

    it("says first of all that the device is a CPU", () => withPage(onCpus, async page => {
        assert.match(await page.innerText("main"), /^Note: The device is a CPU/);
    }));

    it("explains the score, and terms by pointer and keyboard", () => withPage(file, async page => {
        assert.match(await page.innerText("#score-meaning"), /share of the window that no finding shows to be lost/);
        await page.locator("#standing .term", {hasText: "busy"}).hover();
        assert.match(await meaning(page), /in which the device was at work/);
        await page.hover("h1");
        assert.equal(await meaning(page), "");
        await page.focus("#theme");
        await page.keyboard.press("Tab");
        assert.match(await meaning(page), /^One call of a kernel/);
        await page.keyboard.press("Escape");
        assert.equal(await meaning(page), "");
        const bare = await page.locator(".table th:not(:first-child, :has(.term)), #split-parts li:not(:has(.term))").allInnerTexts();
        assert.deepEqual(bare, []);
    }));

    it("explains a finding's terms where they stand, and picks it by keyboard", () => withPage(file, async page => {
        await page.locator(".finding .detail .term", {hasText: /^gaps?$/}).first().hover();
        assert.match(await meaning(page), /^A time in which the device ran nothing/);
        await page.hover("h1");
        await page.locator(".finding button").first().focus();
        await page.keyboard.press("Tab");
        assert.match(await meaning(page), /^Low under 5 points/);
        await page.keyboard.press("Shift+Tab");
        await page.keyboard.press("Enter");
        assert.match(await page.innerText("#shown"), /example 1 of/);
        assert.equal(await page.locator(".finding[aria-current] :focus").count(), 1);
    }));

    it("explains a term at a tap, and keeps names in view on a phone", () => withPage(onCpus, async page => {
        await tap(page.locator("#setting .term", {hasText: "timestamps"}));
        assert.match(await meaning(page), /^The timestamp queries/);
        const tip = await page.locator("#meaning").boundingBox();
        assert.ok(tip.x >= 0 && tip.x + tip.width <= 390);
        await tap(page.locator("#score"));
        assert.equal(await meaning(page), "");

        await tap(page.locator(".finding .priority").first());
        assert.match(await meaning(page), /^Low under 5 points/);
        assert.ok(await page.isHidden("#spotlight"), "a tap on a term does not pick its finding");

        const scroller = page.locator("#kernels .scroller"), name = page.locator("#kernels .pick").first();
        await scroller.scrollIntoViewIfNeeded();
        const before = await name.boundingBox();
        assert.ok(await scroller.evaluate(frame => {
            frame.scrollLeft = frame.scrollWidth;
            return frame.scrollLeft > 200;
        }));
        assert.ok(Math.abs((await name.boundingBox()).x - before.x) < 1 && before.x > 0 && before.x + before.width < 230);
        assert.ok(await name.evaluate(button => button.scrollWidth <= button.clientWidth), "the name is whole");
        assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= 390));
    }, PHONE));

    it("sorts and filters by pointer and keyboard, and again after a reload", () => withPage(file, async page => {
        assert.deepEqual((await columnTexts(page, "kernels", "total")).slice(0, 3), ["400 µs", "280 µs", "70.0 µs"]);
        await heading(page, "total").click();
        assert.deepEqual((await rowNames(page)).slice(0, 2), ["upload", "scale"]);
        await heading(page, "count").click();
        assert.deepEqual((await rowNames(page)).slice(0, 2), ["blur", "scale"]);
        await heading(page, "kernel").focus();
        await page.keyboard.press("Enter");
        assert.deepEqual((await rowNames(page)).slice(0, 3), ["blur", "blur + scale", "reduce"]);
        await page.keyboard.press("Enter");
        assert.equal(await page.getAttribute("#kernels th", "aria-sort"), "descending");
        await page.fill("#filter", "sca");
        assert.match(await page.innerText("#nothing-fits"), /^Nothing fits sca\. .* try \*sca\*$/);
        await page.fill("#filter", "sca*,in?er");
        await page.waitForFunction(() => location.hash.includes("in%3Fer"));
        await page.reload();
        await page.waitForSelector("#kernels .pick");
        assert.deepEqual(await rowNames(page), ["scale", "blur + scale", "inner"]);
        assert.equal(await page.inputValue("#filter"), "sca*,in?er");
    }));

    it("unfolds all that is known of a row", () => withPage(file, async page => {
        const fold = page.getByLabel("All about reduce");
        await fold.click();
        assert.match(await page.innerText("#kernels .facts"), /workgroup 128x1x1[^]*at most 1\.00 MB a call/);
        await fold.click();
        assert.equal(await page.locator("#kernels .facts").count(), 0);
    }, {hash: "#sort=nothing"}));

    it("marks the picked kernel, even past the first rows", () => {
        const run = synthesize("dispatches=3000", "kernels=60", "per_submission=100", "mixed_percent=0");
        const {kernels} = run.report(), {name} = kernels.at(-1);
        return withPage(run.export("html"), async page => {
            assert.deepEqual(await page.locator("tr[aria-current] .pick").allInnerTexts(), [name]);
            assert.equal((await rowNames(page)).length, 41);
            await page.click("#kernels .more");
            assert.equal((await rowNames(page)).length, kernels.length);
        }, {hash: `#kernel=${encodeURIComponent(name)}`});
    });

    it("follows the system's theme, and can be switched", () => withPage(file, async page => {
        const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
        const dark = await picture(page);
        assert.equal(await background(), "rgb(13, 16, 22)");
        await page.click("#theme");
        assert.equal(await background(), "rgb(243, 245, 248)");
        assert.notEqual(await picture(page), dark);
        if (!isFirefox) { // whose system theme is fixed at its start
            await page.emulateMedia({colorScheme: "light"});
            await page.reload();
            assert.equal(await background(), "rgb(243, 245, 248)");
            await page.emulateMedia({colorScheme: "dark"});
        }
    }));

    it("fails a test at once when a script has an error", () => {
        const broken = newPath("broken.html");
        fs.writeFileSync(broken, "<!doctype html><meta charset=utf-8><main hidden></main><script type=module>let a, a;</script>");
        return assert.rejects(withPage(broken, () => {}), /error: /);
    });
});
