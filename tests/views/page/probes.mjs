// Reads what the page shows, and points at it.
import assert from "node:assert/strict";
import {drawn} from "./browser.mjs";

const GUTTER = 190; // pixels left of the timeline's rows

export const near = (actual, expected, error) =>
    assert.ok(Math.abs(actual - expected) <= error, `${actual} is not ${expected}`);

export const textOf = async (page, selector) => (await page.innerText(selector)).replace(/\s+/g, " ").trim();
export const tipText = async page => await page.isVisible("#tip") ? textOf(page, "#tip") : "";
export const kernelButton = (page, name) => page.locator(`#kernels td button[title="${name}"]`);

// The cells under a heading, in the first table of a card that has it.
export const columnTexts = (page, card, heading) =>
    page.locator(`#${card} th`).getByText(heading, {exact: true}).first().evaluate(found => Array.from(
        found.closest("table").tBodies[0].rows, row => row.cells[found.closest("th").cellIndex].innerText));
export const rowNames = page => page.locator("#kernels .pick").allTextContents();

// The times at the timeline's edges.
export async function shownRange(page) {
    await drawn(page);
    const {fromNs, toNs} = await page.locator("#range").evaluate(range => ({...range.dataset}));
    return {from: Number(fromNs), to: Number(toNs), span: toNs - fromNs};
}

export async function picture(page) {
    await drawn(page);
    return page.locator("#rows").evaluate(canvas => canvas.toDataURL());
}

// Where a share of the timeline's width is in the window, `y` pixels from the top of its rows.
export async function pointOf(page, share, y) {
    const box = await page.locator("#rows").boundingBox(), gutter = Math.min(GUTTER, Math.round(box.width / 4));
    return [Math.round(box.x + gutter + share * (box.width - gutter)), Math.round(box.y + y)];
}

// Moves the pointer to a time on a timeline that has no pauses.
export async function pointAt(page, ns, y) {
    const {from, span} = await shownRange(page);
    await page.mouse.move(...await pointOf(page, (ns - from) / span, y));
}

// Whether the middle of an element can be seen: it is in the window, and nothing covers it.
export const isUncovered = (page, selector) => page.locator(selector).evaluate(target => {
    const {left, top, width, height} = target.getBoundingClientRect();
    return target.contains(document.elementFromPoint(left + width / 2, top + height / 2));
});

// For `count` even steps along a canvas at `y`: whether it has a colour there, and not a grey.
export async function coloredAlong(page, selector, y, count) {
    await drawn(page);
    return page.locator(selector).evaluate((canvas, [top, steps, gutter]) => {
        const copy = new OffscreenCanvas(canvas.width, 1).getContext("2d", {willReadFrequently: true});
        copy.drawImage(canvas, 0, -top);
        return Array.from({length: steps}, (_, i) => {
            const color = copy.getImageData(gutter + (i + 0.5) / steps * (canvas.width - gutter), 0, 1, 1).data.slice(0, 3);
            return Math.max(...color) - Math.min(...color) > 30;
        });
    }, [y, count, GUTTER]);
}
