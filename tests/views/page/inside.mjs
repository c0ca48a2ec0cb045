// An inspection on the page, on scripted counts.
import assert from "node:assert/strict";
import {it} from "node:test";
import {inspected} from "../runs.mjs";
import {bare, matrices, withSource} from "../shaders.mjs";
import {drawn, withPage} from "./browser.mjs";

// The roofline's labels that touch a dot. It must name its memory.
const touchingLabels = page => page.locator(".roofline svg").evaluate(svg => {
    const labels = [...svg.querySelectorAll(".roof-name, .name")];
    const touch = (a, b) => a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
    return labels.some(label => label.textContent.startsWith("memory")) && labels.filter(
        label => [...svg.querySelectorAll("circle")].some(dot => touch(label.getBBox(), dot.getBBox()))).map(
        label => label.textContent);
});

it("draws every kernel, and shows the picked one's code", () => withPage(inspected(200, withSource, bare, matrices).export("html"), async page => {
    assert.equal(await page.locator(".roofline circle").count(), 200);
    assert.match(await page.innerText("#inside .toolbar"), /holds the program's shader code/);
    await page.locator(".picks button", {hasText: /^kernel_0\d/}).click();
    assert.match(await page.innerText(".listing .fault"), /32\/4\s+6\s+values\[.*scattered_access/);
    assert.match(await page.innerText("#inside"), /<img src=x>(.|\n)*<script>window.harmed/);
    await page.locator(".roofline circle", {hasText: "kernel_1\n"}).first().dispatchEvent("click");
    await page.locator(".picks button[title=kernel_1]").click();
    assert.match(await page.innerText(".verdict"), /^kernel_1\n/);
    assert.match(await page.innerText(".code"), /OpStore/);
    assert.deepEqual(await touchingLabels(page), []);
    await page.setViewportSize({width: 390, height: 800});
    await drawn(page);
    assert.ok(await page.locator("#inside").evaluate(card => card.scrollWidth <= card.clientWidth));
    assert.deepEqual(await page.evaluate(() => [window.harmed, document.images.length]), [undefined, 0]);
}));

it("draws one kernel", () => withPage(inspected(1, withSource).export("html"), async page => {
    assert.equal(await page.locator(".roofline circle.picked").count(), 1);
    assert.doesNotMatch(await page.locator(".roofline").innerHTML(), /NaN|Infinity/);
    assert.deepEqual(await touchingLabels(page), []);
}));
