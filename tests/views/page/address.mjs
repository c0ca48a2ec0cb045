// The page's address brings back the view.
import assert from "node:assert/strict";
import {describe, it} from "node:test";
import {scene} from "../runs.mjs";
import {drawn, withPage} from "./browser.mjs";
import {isUncovered, kernelButton, shownRange, textOf} from "./probes.mjs";

const tour = scene("tour").export("html");

// All that the address should bring back.
async function viewOf(page) {
    const {from, to} = await shownRange(page);
    return {
        range: [from, to].map(Math.round),
        ...await page.evaluate(() => ({
            words: ["shown", "facts", "histogram"].map(id => document.getElementById(id).textContent),
            marked: Array.from(document.querySelectorAll("[aria-current=true]"), item => item.textContent),
        })),
    };
}

// Runs `change`, which goes to another of the page's addresses.
async function travel(page, change, argument) {
    await page.evaluate(() => void (window.arrival = new Promise(done => addEventListener("popstate", () => done()))));
    await page.evaluate(change, argument);
    await page.evaluate(() => window.arrival);
    await drawn(page);
}

// A quick series of changes reaches the address by a timer of 350 ms. The page's timers fire in order, however late.
async function settledHash(page) {
    await page.evaluate(() => new Promise(done => setTimeout(done, 400)));
    return page.evaluate(() => location.hash);
}

describe("the page's address", () => {
    it("gives the same view to a reload, and to another window", () => withPage(tour, async page => {
        const actions = [
            () => page.click("#zoom-in").then(() => page.keyboard.press("d")),
            () => page.locator(".finding").first().click().then(() => page.keyboard.type("n+.")),
            () => page.keyboard.press("Escape").then(() => kernelButton(page, "short").click())
                .then(() => page.click("#slowest")),
        ];
        const views = [await viewOf(page)];
        let hash;
        for (const action of actions) {
            await action();
            hash = await settledHash(page);
            views.unshift(await viewOf(page));
            assert.notDeepEqual(views[0], views[1]);
            await page.reload();
            await page.waitForSelector("#range[data-from-ns]");
            assert.deepEqual(await viewOf(page), views[0]);
        }
        await withPage(tour, async other => {
            assert.deepEqual(await viewOf(other), views[0]);
            assert.ok(await isUncovered(other, "#rows-frame"));
        }, {hash, viewport: {width: 800, height: 600}});
    }));

    it("lets Back undo a pick, or a whole series of moves", () => withPage(tour, async page => {
        const views = [await viewOf(page)];
        await page.locator(".finding").first().click();
        await page.keyboard.type("nn");
        views.unshift(await viewOf(page));
        await page.keyboard.type("++dda".repeat(4));
        const last = await viewOf(page);
        await settledHash(page);
        for (const view of views) {
            await travel(page, () => history.back());
            assert.deepEqual(await viewOf(page), view);
        }
        await travel(page, () => history.go(2));
        assert.deepEqual(await viewOf(page), last);
    }));

    it("ignores what makes no sense", () => withPage(tour, async page => {
        const plain = await viewOf(page);
        for (const hash of ["from=NaN&to=Infinity", "from=9&to=1", "from=5", "from=1e999&to=1e9999", "%E0%A4%A&=&&",
                            "finding=99&example=2", "finding=-1", "finding=0", "finding=length", "kernel=__proto__",
                            "kernel=<img src=x onerror=alert(1)>", "slice=999.1", "slice=0.99999999999", "slice=0.m0",
                            "slice=constructor", `from=-${"9".repeat(19)}&to=${"9".repeat(19)}`, `kernel=${"x".repeat(1e5)}`]) {
            await travel(page, text => void (location.hash = text), hash);
            assert.deepEqual(await viewOf(page), plain, hash.slice(0, 50));
        }
        await travel(page, () => void (location.hash = "finding=1&example=99&from=1&to=2"));
        assert.match(await textOf(page, "#shown"), /example 1 of/);
        assert.equal((await viewOf(page)).range[0], plain.range[0]);
    }));
});
