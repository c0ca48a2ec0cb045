import assert from "node:assert/strict";
import fs from "node:fs";
import {describe, it} from "node:test";
import {scene, synthesize} from "../runs.mjs";
import {withPage} from "./browser.mjs";
import {pointAt, shownRange, tipText} from "./probes.mjs";

const MAX_BYTES = 5e6, QUEUE_Y = 40;
const MERGED_TIP = /Busy (99\.\d|100\.0)% .*Merged to keep the page small/;
const counted = count => count.toLocaleString("en-US");

describe("the page of a large run", () => {
    it("keeps every one of a million dispatches", () => {
        const run = synthesize("dispatches=1000000"), file = run.export("html"), report = run.report();
        assert.ok(fs.statSync(file).size < MAX_BYTES);
        return withPage(file, async page => {
            const slices = report.lap_count + report.submission_count + report.tasks[0].count;
            assert.equal(await page.innerText("#merged"), `All ${counted(slices)} slices are kept, to the nanosecond.`);
            await page.locator("#rows").scrollIntoViewIfNeeded();
            const {from, span} = await shownRange(page);
            await pointAt(page, from + span / 2, QUEUE_Y);
            assert.match(await tipText(page), /^[\d,]+ groups in .* Busy 9\d\.\d% /);
            await page.click("#zoom-steps");
            assert.ok((await shownRange(page)).span < span / 1000);
        });
    });

    it("merges what does not fit, says so, and stays exact at a finding", () => {
        const run = scene("crowded"), file = run.export("html"), report = run.report();
        assert.ok(fs.statSync(file).size < MAX_BYTES);
        return withPage(file, async page => {
            const shownLanes = 8, slices = report.lap_count + report.submission_count + 3000 + shownLanes;
            const words = await page.innerText("#merged");
            assert.ok(words.includes(` of ${counted(slices)} slices are kept`), words);
            assert.ok(words.includes(`${counted(2000 - shownLanes)} more are on rows that did not fit`), words);
            assert.match(await page.innerText("#kernels"), /[\d,]+ more rows did not fit/);

            await page.locator("#rows").scrollIntoViewIfNeeded();
            const whole = await shownRange(page), tips = [];
            for (let step = 1; step < 20 && !tips.some(tip => MERGED_TIP.test(tip)); step++) {
                await pointAt(page, whole.from + whole.span * (0.6 + step / 50), QUEUE_Y);
                tips.push(await tipText(page));
            }
            assert.ok(tips.some(tip => MERGED_TIP.test(tip)), tips.join("\n"));

            await page.click("#zoom-exact");
            const exact = await shownRange(page);
            await pointAt(page, exact.from + exact.span / 200, QUEUE_Y);
            assert.match(await tipText(page), /Zoom in to see each/);

            await page.locator(".finding", {hasText: "gpu_starved"}).click();
            const [stall] = report.findings.find(({kind}) => kind === "gpu_starved").examples;
            const {from, to, span} = await shownRange(page), endNs = stall.start_ns + stall.duration_ns;
            assert.ok(from < stall.start_ns && endNs < to && span < whole.span);
            await page.focus("#rows");
            await page.keyboard.press(".");
            await page.keyboard.press("Enter");
            const firstAfter = await shownRange(page);
            assert.ok(Math.abs(firstAfter.from + firstAfter.span / 3 - endNs) < 1e6);

            await page.keyboard.press("Escape");
            await page.locator("#colors button").last().click();
            await page.click("#slowest");
            await page.keyboard.press("Enter");
            assert.match(await page.innerText("#shown"), /call \d+ of \d+ kept in this page/);
            assert.equal(Math.round((await shownRange(page)).span / 3), report.kernels[9].max_ns);
        });
    });
});
