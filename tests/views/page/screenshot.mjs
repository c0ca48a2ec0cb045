// Takes the manual's pictures of a page: VKLAP_DEPS=DIR node screenshot.mjs report|inspect REPORT.html PICTURE.png
import {closeBrowser, drawn, withPage} from "./browser.mjs";

const [subject, report, path] = process.argv.slice(2);

// From the top to the table's first rows, with two steps on the timeline.
async function takeReport(page) {
    await page.click("#zoom-steps");
    await page.mouse.move(0, 0);
    await drawn(page);
    const last = await page.locator("#kernels tbody tr").nth(4).boundingBox();
    await page.screenshot({path, clip: {x: 0, y: 0, width: page.viewportSize().width, height: last.y + last.height}});
}

// The largest kernel's verdict and roofline, and the lines of its source from the first that has counts.
async function takeInspection(page) {
    await page.locator(".code").evaluate(code => {
        const rows = [...code.querySelector("tbody").rows], first = rows.findIndex(row => row.cells[0].textContent);
        for (const unwanted of [...rows.slice(0, first), ...[...code.children].slice(1)])
            unwanted.remove();
    });
    await drawn(page);
    await page.locator("#inside").screenshot({path});
}

const [take, width] = {report: [takeReport, 1360], inspect: [takeInspection, 1170]}[subject];
await withPage(report, take, {viewport: {width, height: 2400}});
await closeBrowser();
