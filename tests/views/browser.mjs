// Opens a report in headless Chromium, and fails on any console error or request.
import assert from "node:assert/strict";
import fs from "node:fs";
import {createRequire} from "node:module";
import path from "node:path";
import {pathToFileURL} from "node:url";
import {dependency, environment, skip} from "./runs.mjs";

const {chromium} = createRequire(import.meta.url)(dependency("playwright/node_modules/playwright-core"));
const executablePath =
    process.env.PATH.split(":").map(folder => path.join(folder, "chromium")).find(fs.existsSync) ?? skip("chromium");

let browser;
export const closeBrowser = () => browser?.close();

// Runs `use` on the page, once that has been drawn.
export async function withPage(file, use, options = {}) {
    browser ??= await chromium.launch({executablePath, env: environment, args: ["--disable-gpu", "--disable-quic"]});
    const page = await browser.newPage({viewport: {width: 1400, height: 1100}, ...options});
    const address = pathToFileURL(file).href, faults = [];
    page.setDefaultTimeout(120000);
    page.on("console", message => faults.push(`console: ${message.text()}`));
    page.on("pageerror", error => faults.push(`error: ${error.stack}`));
    page.on("request", request => request.url() !== address && faults.push(`request: ${request.url()}`));
    try {
        await page.goto(address);
        await page.waitForFunction(() => !document.getElementById("loading").textContent.startsWith("Reading") ||
                                         !document.querySelector("main").hidden);
        await drawn(page);
        await use(page);
    } finally {
        await page.close();
        assert.deepEqual(faults, []);
    }
}

export const drawn = page => page.evaluate(() => new Promise(done => requestAnimationFrame(() => setTimeout(done))));

// The times at the timeline's edges.
export async function shownRange(page) {
    await drawn(page);
    const {fromNs, toNs} = await page.locator("#range").evaluate(range => ({...range.dataset}));
    return {from: Number(fromNs), to: Number(toNs), span: toNs - fromNs};
}

export const tipText = async page => (await page.locator("#tip").innerText()).replace(/\s+/g, " ");

// Moves the pointer to a time on the timeline, `y` pixels from the top of its rows.
export async function pointAt(page, ns, y) {
    const gutter = 190, {from, span} = await shownRange(page), box = await page.locator("#rows").boundingBox();
    await page.mouse.move(box.x + gutter + (ns - from) / span * (box.width - gutter), box.y + y);
}

export const columnTexts = (page, table, place) =>
    page.locator(`#${table} tbody td:nth-child(${place})`).allInnerTexts();
export const rowNames = page => page.locator("#kernels tbody td:first-child button").allTextContents();
