// Takes the manual's picture of a page: VKLAP_DEPS=DIR node screenshot.mjs REPORT.html PICTURE.png
// It shows the timeline around the last example of the GPU waiting for the host.
import {closeBrowser, drawn, withPage} from "./browser.mjs";

const [report, picture] = process.argv.slice(2);
await withPage(report, async page => {
    do
        await page.locator(".finding", {hasText: "gpu_starved"}).click();
    while (!/example (\d+) of \1,/.test(await page.innerText("#shown")));
    await drawn(page);
    await page.screenshot({path: picture});
}, {colorScheme: "dark", viewport: {width: 1360, height: 1120}});
await closeBrowser();
