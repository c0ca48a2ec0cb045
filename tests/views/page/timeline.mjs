// What one does on the page's timeline with a mouse, keys and fingers.
import assert from "node:assert/strict";
import {describe, it} from "node:test";
import {scene} from "../runs.mjs";
import {drawn, isFirefox, PHONE, withPage} from "./browser.mjs";
import {coloredAlong, isUncovered, kernelButton, near, picture, pointAt, pointOf, shownRange, textOf, tipText}
    from "./probes.mjs";

const known = scene("known").export("html"), tourRun = scene("tour"), tour = tourRun.export("html");
const QUEUE_Y = 44;
const spanOf = async page => (await shownRange(page)).span;
const countStripes = async page =>
    (await coloredAlong(page, "#rows", QUEUE_Y, 1100)).filter((isColored, i, all) => isColored && !all[i - 1]).length;

describe("the timeline", () => {
    it("zooms and pans by button, wheel, drag and key", () => withPage(known, async page => {
        await page.locator("#rows").scrollIntoViewIfNeeded();
        const whole = await shownRange(page), before = await picture(page);
        await page.click("#zoom-in");
        const half = await shownRange(page);
        near(half.span, whole.span / 2, 1);
        assert.notEqual(await picture(page), before);

        await pointAt(page, half.from + half.span / 2, 30);
        await page.mouse.down();
        await pointAt(page, half.from + half.span / 4, 30);
        await page.mouse.up();
        const dragged = await shownRange(page);
        near(dragged.from, half.from + half.span / 4, half.span / 100);

        await page.mouse.wheel(0, -300);
        await page.waitForFunction(span => {
            const {fromNs, toNs} = document.getElementById("range").dataset;
            return toNs - fromNs < span / 2;
        }, half.span);
        const wheeled = await shownRange(page);
        near(wheeled.from + wheeled.span / 4, dragged.from + dragged.span / 4, half.span / 100);

        await page.keyboard.press("ArrowRight");
        assert.ok((await shownRange(page)).from > wheeled.from);
        await page.keyboard.press("-");
        near(await spanOf(page), wheeled.span * 2, 1);
        await page.keyboard.press("0");
        near(await spanOf(page), whole.span, 1);
    }));

    it("can be walked by keyboard alone, and tells the same under the pointer", () => withPage(known, async page => {
        await page.focus("#zoom-all");
        await page.keyboard.press("Tab");
        assert.equal(await page.evaluate(() => document.activeElement.id), "rows");
        await page.keyboard.press(".");
        assert.match(await textOf(page, "#facts"), /^scale Duration 50\.0 µs .* Workgroups 256 × 1 × 1$/);
        await page.keyboard.press(",");
        assert.match(await textOf(page, "#facts"), /^blur \+ scale Duration 70\.0 µs .* Calls 3 .*only their joint time/);
        await page.keyboard.press("Enter");
        const {from, span} = await shownRange(page);
        near(span, 3 * 70000, 1);
        await page.keyboard.press("ArrowUp");
        assert.match(await textOf(page, "#facts"), /^filter Duration 280 µs/);
        await pointAt(page, from + span / 6, 90);
        assert.match(await tipText(page), /^blur Duration 180 µs .* Calls 2 Mean 90\.0 µs/);
    }));

    for (const height of [768, 400])
        it(`shows a finding's next example at a second click, ${height} pixels high`, () => withPage(tour, async page => {
            const finding = page.locator(".finding").first(), box = await finding.boundingBox();
            const {examples} = tourRun.report().findings[0], before = await picture(page);
            for (const [place, duration] of ["30", "20", "10"].entries()) {
                await page.mouse.click(box.x + 100, box.y + 15);
                assert.match(await textOf(page, "#shown"), RegExp(`example ${place + 1} of \\d+, ${duration}\\.\\d ms$`));
                const {from, to, span} = await shownRange(page), {start_ns: start, duration_ns: ns} = examples[place];
                assert.ok(from < start && start + ns < to && span < 6 * ns);
                assert.deepEqual(await finding.boundingBox(), box);
                for (const part of ["#previous", "#next", "#clear", "#shown", "#map", "#rows-frame"])
                    assert.ok(await isUncovered(page, part), part);
            }
            assert.equal(await finding.getAttribute("aria-current"), "true");
            await page.click("#previous");
            assert.match(await textOf(page, "#shown"), /example 2 of/);
            await page.click("#zoom-all");
            await page.click("#clear");
            assert.equal(await page.locator("[aria-current]").count(), 0);
            assert.equal(await picture(page), before);
        }, {viewport: {width: 1366, height}}));

    it("steps through a short kernel's calls, beside their histogram", () => withPage(tour, async page => {
        const name = kernelButton(page, "short");
        await name.scrollIntoViewIfNeeded();
        const {y} = await name.boundingBox();
        await name.click();
        assert.equal(await textOf(page, "#shown"), "short call 1 of 60, 3.00 µs");
        assert.ok(await spanOf(page) < 20 * 3000);
        near((await name.boundingBox()).y, y, 1);
        for (const part of ["#slowest", "#rows-frame", "#histogram .bars", "#histogram .times", "#facts dl"])
            assert.ok(await isUncovered(page, part), part);
        for (const [button, call] of [["next", "2 of 60, 3.10"], ["slowest", "38 of 60, 9.00"], ["previous", "37 of 60, 3.10"]]) {
            await page.click(`#${button}`);
            assert.equal(await textOf(page, "#shown"), `short call ${call} µs`);
        }

        assert.match(await textOf(page, "#histogram"), /^59 calls timed alone median 3\.20 µs.* 23 calls 0 3\.00 µs .* 9\.00 µs$/);
        const bars = await page.locator("#histogram .bars span").evaluateAll(all => all.map(bar => bar.title));
        assert.equal(bars.reduce((sum, title) => sum + Number(/: (\d+) calls?$/.exec(title)[1]), 0), 59);
        assert.match(bars.at(-1), /to 9\.00 µs: 1 call$/);

        await page.click("#zoom-all");
        assert.equal(await countStripes(page), 60);
        await name.click();
        assert.ok(await page.isHidden("#spotlight"));
    }));

    it("goes back to its place when that is scrolled into sight", () => withPage(tour, async page => {
        const position = () => page.locator("#stage").evaluate(stage => getComputedStyle(stage).position);
        await kernelButton(page, "short").click();
        assert.equal(await position(), "fixed");
        await page.locator("#timeline").evaluate(card => scrollBy(0, card.getBoundingClientRect().top));
        await drawn(page);
        assert.equal(await position(), "static");
        assert.match(await textOf(page, "#shown"), /^short call 1/);
    }));

    it("keeps the details of a slice that is clicked, and copies them", () => withPage(tour, async page => {
        await page.locator("#timeline").evaluate(card => card.scrollIntoView());
        await page.mouse.click(...await pointOf(page, 0.05, QUEUE_Y));
        await page.mouse.move(0, 0);
        assert.match(await textOf(page, "#facts"), /^long Duration 2\.00 ms Start /);
        await page.click("#copy");
        await page.waitForFunction(() => document.getElementById("copy").textContent === "Copied");
        await page.evaluate(() => document.body.appendChild(document.createElement("textarea")).focus());
        await page.keyboard.press("Control+v");
        assert.match(await page.inputValue("textarea"), /^long\nDuration: 2\.00 ms\nStart: [\d.]+ s\nWorkgroups: /);
        await page.click("#its-calls");
        assert.match(await textOf(page, "#shown"), /^long call 5 of 60/);
    }));

    it("takes its keys after a click on a finding, a row or a button, but not in a field", () => withPage(tour, async page => {
        const targets = [page.locator(".finding").first(), kernelButton(page, "short"), page.locator("#zoom-in"),
                         page.locator("#kernels th button").first()];
        for (const target of targets) {
            await target.click();
            const before = await shownRange(page);
            await page.keyboard.press("+");
            near(await spanOf(page), before.span / 2, 1);
            assert.ok(await isUncovered(page, "#rows-frame"));
            const {from} = await shownRange(page);
            await page.keyboard.press("ArrowRight");
            assert.ok((await shownRange(page)).from > from);
            await page.keyboard.press("Escape");
        }
        await targets[0].click();
        for (const [key, example] of [["n", 2], ["n", 3], ["p", 2]]) {
            await page.keyboard.press(key);
            assert.match(await textOf(page, "#shown"), RegExp(`example ${example} of`));
        }
        await page.keyboard.press("ArrowUp");
        assert.match(await textOf(page, "#facts"), /^long /);
        await page.keyboard.press("Enter");
        near(await spanOf(page), 3 * 2e6, 1);

        await page.focus("#filter");
        await page.keyboard.type("w0-n.");
        assert.equal(await page.inputValue("#filter"), "w0-n.");
        near(await spanOf(page), 3 * 2e6, 1);
    }));

    it("follows fingers: a tap, a drag, a pinch and a scroll", () => withPage(tour, async page => {
        await page.locator("#timeline").evaluate(card => card.scrollIntoView());
        const [x, y] = await pointOf(page, 0.5, QUEUE_Y), whole = await spanOf(page);
        const session = !isFirefox && await page.context().newCDPSession(page);
        // Playwright has no fingers for Firefox, which gets the events that fingers would cause.
        const touch = (type, points) => session
            ? session.send("Input.dispatchTouchEvent", {
                type: {down: "touchStart", move: "touchMove", up: "touchEnd"}[type],
                touchPoints: type === "up" ? [] : points.map(([left, top], id) => ({x: left, y: top, id})),
            })
            : page.locator("#rows").evaluate((canvas, [name, all]) => all.forEach(([clientX, clientY], pointerId) =>
                canvas.dispatchEvent(new PointerEvent(name, {clientX, clientY, pointerId, pointerType: "touch", buttons: 1}))),
            [`pointer${type}`, points]);
        const gesture = async (stepCount, pointsAt) => {
            for (let step = 0; step <= stepCount; step++)
                await touch(step ? "move" : "down", pointsAt(step));
            await touch("up", pointsAt(stepCount));
            await drawn(page);
        };

        await gesture(6, step => [[x - 20 - 10 * step, y], [x + 20 + 10 * step, y]]);
        near(await spanOf(page), whole / 4, whole / 100);
        assert.ok(await page.isHidden("#details"));
        const {from} = await shownRange(page);
        await gesture(3, step => [[x - 20 * step, y]]);
        assert.ok((await shownRange(page)).from > from + whole / 40);
        await gesture(0, () => [[x, y]]);
        assert.match(await textOf(page, "#facts"), /^\w+ Duration /);
        assert.ok(await isUncovered(page, "#copy") && await page.isHidden("#tip"));

        assert.equal(await page.locator("#rows").evaluate(canvas => getComputedStyle(canvas).touchAction), "pan-y");
        if (session) {
            const top = await page.evaluate(() => scrollY), facts = await textOf(page, "#facts");
            await gesture(5, step => [[x, y + 30 * step]]);
            await page.waitForFunction(before => scrollY < before - 50, top);
            assert.equal(await textOf(page, "#facts"), facts);
        }
    }, PHONE));

    it("folds pauses, and draws a buffer outside the sample as one grey slice", () =>
        withPage(scene("service").export("html"), async page => {
            await page.locator("#timeline").evaluate(card => card.scrollIntoView());
            assert.match(await textOf(page, "#range"), /^2\d\d ms and 3660 s paused$/);
            assert.match(await textOf(page, "#blanks"), /^A command buffer outside the sample is one grey slice/);
            const stripes = await countStripes(page);
            assert.ok(stripes >= 30 && stripes <= 60, `${stripes} stripes`);
            for (const [share, tip] of [[0.32, /^Paused Duration 3600 s/], [0.68, /^Paused Duration 60\.0 s/]]) {
                await page.mouse.move(...await pointOf(page, share, QUEUE_Y));
                assert.match(await tipText(page), tip);
            }
            await kernelButton(page, "second").click();
            await page.keyboard.press("p");
            assert.equal(await textOf(page, "#shown"), "second call 30 of 30 in the sample, 1.00 ms");
            const {from, span} = await shownRange(page);
            assert.ok(from > 3660e9 && span < 20e6);
            await page.keyboard.press(".");
            assert.match(await textOf(page, "#facts"), /^\(outside the sample\) Duration 2\.00 ms .* Calls 2 .*timed as one/);
        }));

    it("says what the gaps are that stamps leave", () => withPage(scene("inside").export("html"), async page => {
        assert.match(await textOf(page, "#blanks"), /a small gap after one is the cost of its stamp/);
    }));

    it("has every queue of every process in the map", () => withPage(scene("processes").export("html"), async page => {
        for (const lane of [0, 1, 2])
            assert.deepEqual(await coloredAlong(page, "#whole", 13 * lane + 6, 6),
                             [0, 0, 1, 1, 2, 2].map(process => process === lane));
    }));
});
