// Opens a report in headless Chromium, or with VKLAP_BROWSER=firefox in Firefox. Fails on any console error or request.
import assert from "node:assert/strict";
import fs from "node:fs";
import {createRequire} from "node:module";
import path from "node:path";
import {pathToFileURL} from "node:url";
import {dependency, environment, skip} from "./runs.mjs";

const {chromium, firefox} = createRequire(import.meta.url)(dependency("playwright/node_modules/playwright-core"));
export const isFirefox = process.env.VKLAP_BROWSER === "firefox";
const program = isFirefox ? "firefox-esr" : "chromium";
const executablePath =
    process.env.PATH.split(":").map(folder => path.join(folder, program)).find(fs.existsSync) ?? skip(program);

// Playwright turns off most of what a browser fetches for itself. With no proxy and no names, the rest goes nowhere.
const launchChromium = () => chromium.launch({
    executablePath, env: environment,
    args: ["--disable-gpu", "--disable-quic", "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND"],
});

// The "moz-" channel drives an unpatched Firefox, by WebDriver BiDi. Its system theme is fixed at the start.
const launchFirefox = isDark => firefox.launch({
    executablePath, env: environment, channel: "moz-firefox",
    firefoxUserPrefs: {
        "layout.css.prefers-color-scheme.content-override": isDark ? 0 : 1,
        "network.captive-portal-service.enabled": false,
        "network.dns.disabled": true,
        "network.proxy.type": 0,
        "network.trr.mode": 5,
        "dom.ipc.processPrelaunch.enabled": false,
    },
});

let browser, isBrowserDark, tab;
export const closeBrowser = () => browser?.close();

// A new tab takes longer than most tests, so one serves until the options change.
async function tabFor(options) {
    const isDark = isFirefox && options.colorScheme === "dark", key = JSON.stringify(options);
    if (key === tab?.key)
        return tab;
    await tab?.page.close();
    if (isDark !== isBrowserDark) {
        await closeBrowser();
        browser = await (isFirefox ? launchFirefox(isDark) : launchChromium());
        isBrowserDark = isDark;
    }
    const page = await browser.newPage(options);
    page.setDefaultTimeout(120000);
    page.on("console", message => tab.faults.push(`console: ${message.text()}`));
    page.on("pageerror", error => tab.faults.push(`error: ${error.stack}`));
    page.on("request", request => request.url().split("#")[0] !== tab.address && tab.faults.push(`request: ${request.url()}`));
    return tab = {key, page};
}

// Runs `use` on the page, once that has been drawn. The options are a `hash` for its address, and Playwright's, such as
// `viewport`. A change of `colorScheme` starts Firefox again, so it is best left to a file's last test.
export async function withPage(file, use, {hash = "", viewport = {width: 1400, height: 1100}, ...options} = {}) {
    const {page, address, faults} = Object.assign(await tabFor(options), {address: pathToFileURL(file).href, faults: []});
    try {
        await page.setViewportSize(viewport);
        await page.goto(address + hash);
        await page.waitForFunction(() => !document.getElementById("loading").textContent.startsWith("Reading") ||
                                         !document.querySelector("main").hidden);
        await drawn(page);
        await use(page);
    } finally {
        await page.mouse.move(0, 0);
        await page.goto("about:blank");
        assert.deepEqual(faults, []);
    }
}

// Playwright's taps do not reach Firefox. What is left of one for a page is a click with no pointer over it.
export const tap = target => isFirefox ? target.dispatchEvent("click") : target.tap();

// With the default margins and no backgrounds, as a user would print. Firefox takes Playwright's inches for centimetres.
export const printA4 = (page, path) => page.pdf({path, ...isFirefox ? {width: "21in", height: "29.7in"} : {format: "A4"}});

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

// The cells under a heading, in the first table of a card that has it.
export const columnTexts = (page, card, heading) =>
    page.locator(`#${card} th`).getByText(heading, {exact: true}).first().evaluate(found => Array.from(
        found.closest("table").tBodies[0].rows, row => row.cells[found.closest("th").cellIndex].innerText));
export const rowNames = page => page.locator("#kernels .pick").allTextContents();
