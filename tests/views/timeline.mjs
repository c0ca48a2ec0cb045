// What the tests of the page's timeline share.
import assert from "node:assert/strict";
import {drawn, shownRange} from "./browser.mjs";

export const LAPTOP = {viewport: {width: 1366, height: 768}};
export const PHONE = {viewport: {width: 390, height: 844}, hasTouch: true};

export const near = (actual, expected, error) =>
    assert.ok(Math.abs(actual - expected) <= error, `${actual} is not ${expected}`);

export const textOf = async (page, selector) => (await page.innerText(selector)).replace(/\s+/g, " ").trim();
export const kernelButton = (page, name) => page.locator(`#kernels td button[title="${name}"]`);

export async function picture(page) {
    await drawn(page);
    return page.locator("#rows").evaluate(canvas => canvas.toDataURL());
}

// Where a share of the timeline's width is in the window, `y` pixels from the top of its rows.
export async function pointOf(page, share, y) {
    await drawn(page);
    const box = await page.locator("#rows").boundingBox(), gutter = Math.min(190, Math.round(box.width / 4));
    return [Math.round(box.x + gutter + share * (box.width - gutter)), Math.round(box.y + y)];
}

// Whether the middle of an element can be seen: it is in the window, and nothing covers it.
export const isUncovered = (page, selector) => page.locator(selector).evaluate(target => {
    const {left, top, width, height} = target.getBoundingClientRect();
    return target.contains(document.elementFromPoint(left + width / 2, top + height / 2));
});

// For `count` even steps along a canvas at `y`: whether it has a colour there, and not a grey.
export async function coloredAlong(page, selector, y, count) {
    await drawn(page);
    return page.locator(selector).evaluate((canvas, [top, steps]) => {
        const copy = new OffscreenCanvas(canvas.width, 1).getContext("2d", {willReadFrequently: true});
        copy.drawImage(canvas, 0, -top);
        return Array.from({length: steps}, (_, i) => {
            const color = copy.getImageData(190 + (i + 0.5) / steps * (canvas.width - 190), 0, 1, 1).data.slice(0, 3);
            return Math.max(...color) - Math.min(...color) > 30;
        });
    }, [y, count]);
}

// All that the address should bring back.
export async function viewOf(page) {
    const {from, to} = await shownRange(page);
    return {
        range: [from, to].map(Math.round),
        ...await page.evaluate(() => ({
            words: ["shown", "facts", "histogram"].map(id => document.getElementById(id).textContent),
            marked: Array.from(document.querySelectorAll("[aria-current=true]"), item => item.textContent),
        })),
    };
}
