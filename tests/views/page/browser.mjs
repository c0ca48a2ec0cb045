// Opens a report in headless Chromium, or with VKLAP_BROWSER=firefox in Firefox. Fails on any console error or request.
import assert from "node:assert/strict";
import fs from "node:fs";
import {createRequire} from "node:module";
import path from "node:path";
import {pathToFileURL} from "node:url";
import {dependency, environment, skip} from "../runs.mjs";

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

// The "moz-" channel drives an unpatched Firefox, by WebDriver BiDi.
const launchFirefox = () => firefox.launch({
    executablePath, env: environment, channel: "moz-firefox",
    firefoxUserPrefs: {
        "layout.css.prefers-color-scheme.content-override": 0, // dark
        "network.captive-portal-service.enabled": false,
        "network.dns.disabled": true,
        "network.proxy.type": 0,
        "network.trr.mode": 5,
        // These only save time.
        "dom.ipc.processPrelaunch.enabled": false,
        "browser.sessionhistory.max_total_viewers": 0,
        "browser.sessionstore.interval": 1e9,
        "places.history.enabled": false,
        "ui.prefersReducedMotion": 1,
    },
});

const LAPTOP = {width: 1366, height: 768};
export const PHONE = {viewport: {width: 390, height: 844}, hasTouch: true};

const tabs = new Map(); // one with touch and one without, since a new tab takes longer than most tests
let browser, visit, visitCount = 0;
export const closeBrowser = () => browser?.close();

async function openTab(hasTouch) {
    browser ??= await (isFirefox ? launchFirefox() : launchChromium());
    const page = await browser.newPage({hasTouch, colorScheme: "dark"});
    page.setDefaultTimeout(120000);
    page.on("console", message => visit.addFault(`console: ${message.text()}`));
    page.on("pageerror", error => visit.addFault(`error: ${error.stack || error.message}`));
    page.on("request", request => request.url().split("#")[0] !== visit.address && visit.addFault(`request: ${request.url()}`));
    return page;
}

// Runs `use` on the page, once that has been drawn. The system's theme is dark. `hash` is for the page's address.
export async function withPage(file, use, {hash = "", viewport = LAPTOP, hasTouch = false} = {}) {
    hasTouch &&= !isFirefox;
    const page = tabs.get(hasTouch) ?? tabs.set(hasTouch, await openTab(hasTouch)).get(hasTouch);
    const address = `${pathToFileURL(file).href}?${++visitCount}`, faults = []; // a new address loads the page anew
    const firstFault = new Promise(done => visit = {address, addFault: text => done(faults.push(text))});
    try {
        if (JSON.stringify(viewport) !== JSON.stringify(page.viewportSize()))
            await page.setViewportSize(viewport);
        await page.goto(address + hash);
        await Promise.race([firstFault, page.waitForFunction(() => !document.querySelector("main").hidden)]);
        assert.deepEqual(faults, []);
        await drawn(page);
        await use(page);
    } finally {
        await page.mouse.move(0, 0);
        assert.deepEqual(faults, []);
    }
}

// Playwright's taps do not reach Firefox. What is left of one for a page is a click with no pointer over it.
export const tap = target => isFirefox ? target.evaluate(
    item => item.dispatchEvent(new PointerEvent("click", {bubbles: true, pointerType: "touch"}))) : target.tap();

// With the default margins and no backgrounds, as a user would print. Firefox takes Playwright's inches for centimetres.
export const printA4 = (page, path) => page.pdf({path, ...isFirefox ? {width: "21in", height: "29.7in"} : {format: "A4"}});

export const drawn = page => page.evaluate(() => new Promise(done => requestAnimationFrame(() => setTimeout(done))));
