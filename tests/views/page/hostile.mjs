import assert from "node:assert/strict";
import {it} from "node:test";
import {assertSame, PRINTED} from "../hostile_names.mjs";
import {scene} from "../runs.mjs";
import {withPage} from "./browser.mjs";
import {columnTexts, rowNames} from "./probes.mjs";

it("shows hostile names as text", () => withPage(scene("hostile").export("html"), async page => {
    assertSame(new Set((await rowNames(page)).filter(name => !name.includes(" + "))));
    assertSame(await columnTexts(page, "tasks", "task"), [...PRINTED, "vkWaitForFences"]);
    const subjects = await page.locator(".finding .subject").allTextContents();
    assert.ok(PRINTED.some(name => subjects.includes(` ${name}`)), subjects.join());
    await page.locator(".finding").first().click();
    await page.locator("#colors button", {hasText: "harmed"}).first().click();
    await page.focus("#rows");
    await page.keyboard.press(".");
    await page.keyboard.press("ArrowUp");
    const facts = await page.textContent("#facts");
    assert.ok(PRINTED.some(name => facts.startsWith(name)), facts);
    await page.reload();
    assert.ok((await page.textContent("#shown strong")).includes(PRINTED[1]));
    assert.deepEqual(await page.evaluate(() => [window.harmed, document.scripts.length, document.images.length]),
                     [undefined, 2, 0]);
}));
