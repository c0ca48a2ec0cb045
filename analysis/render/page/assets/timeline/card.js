// Sets up the timeline's card: its buttons, its colour key and its captions.
import {OUTSIDE_NAME} from "../data.js";
import {button, byId, element, swatch} from "../dom.js";
import {formatCount, formatMany} from "../format.js";
import {bringIntoSight, connectDock, undock} from "./dock.js";
import {connectKeys} from "./keys.js";
import {connectPointer, ZOOM_STEP} from "./pointer.js";
import {Spotlight} from "./spotlight.js";
import {Timeline} from "./timeline.js";

function describeMerging({rows, isMerged, omitted, pauses, pause_count: pauseCount}) {
    const total = count => rows.reduce((sum, row) => sum + count(row), 0);
    const kept = total(row => row.slices.count), all = total(row => row.cells.sliceCounts.reduce((a, b) => a + b, 0));
    return (isMerged ? `To keep this page small, ${formatCount(kept)} of ${formatMany(all, "slice")} are kept one by ` +
                       "one: around the findings, at the slowest calls and at even steps, underlined in the map. The " +
                       "rest are merged into exact sums, and hatched when you zoom in. The tables count everything. " +
                       "For all of one part, use --from and --to, or the Perfetto trace."
                     : `All ${formatMany(kept, "slice")} are kept, to the nanosecond.`) +
        (omitted ? ` ${formatCount(omitted)} more are on rows that did not fit; the Perfetto trace has them.` : "") +
        (pauseCount > pauses.length
            ? ` Of ${formatMany(pauseCount, "pause")}, the longest ${formatCount(pauses.length)} are marked.` : "");
}

// What would otherwise look like an idle device, or like one long kernel.
function describeBlanks({causes, timeline: {colored}}) {
    return [
        causes.stamps_ns > 0 &&
            "When you zoom in to single kernels, a small gap after one is the cost of its stamp, which its time leaves out.",
        colored.includes(OUTSIDE_NAME) &&
            "A command buffer outside the sample is one grey slice. Pick a kernel to find its sampled calls.",
    ].filter(Boolean).join(" ");
}

// A line for the name, for each fact and for each remark.
async function copyDetails() {
    const lines = Array.from(byId("facts").querySelectorAll("strong, dt, p"), part =>
        part.textContent + (part.matches("dt") ? `: ${part.nextSibling.textContent}` : ""));
    try {
        await navigator.clipboard.writeText(lines.join("\n"));
        byId("copy").textContent = "Copied";
    } catch { // only a page from a file or from HTTPS may write to the clipboard
        getSelection().selectAllChildren(byId("facts"));
        byId("copy").textContent = "Selected";
    }
}

function connectButtons(spotlight, steps) {
    const {timeline, view} = spotlight;
    const move = change => () => spotlight.move(change);
    const actions = {
        "zoom-in": move(() => view.zoom(ZOOM_STEP)),
        "zoom-out": move(() => view.zoom(1 / ZOOM_STEP)),
        "zoom-steps": move(() => timeline.showExactNear((steps.start_ns + steps.end_ns) / 2, 2 * steps.median_ns)),
        "zoom-exact": move(() => timeline.showExactNear(view.middleNs, view.span)),
        "zoom-all": () => spotlight.showAll(),
        "zoom-slice": () => spotlight.zoomTo(timeline.selected),
        "previous": () => spotlight.step(-1),
        "next": () => spotlight.step(1),
        "slowest": () => spotlight.goToSlowest(),
        "clear": () => spotlight.clear(),
        "its-calls": () => spotlight.pickKernel(byId("its-calls").value, byId("rows")),
        "copy": copyDetails,
    };
    for (const [id, action] of Object.entries(actions))
        byId(id).addEventListener("click", event => {
            action();
            if (event.detail) // after a click, Enter zooms to a slice and does not press the button again
                byId("rows").focus({preventScroll: true});
        });
    byId("zoom-steps").hidden = !steps;
    byId("zoom-exact").hidden = !timeline.fullestRow.cells.count;
}

// Call it once the rest of the page is shown. Returns the spotlight, or null if the run has nothing to draw.
export function showTimeline(model) {
    const {rows, colored} = model.timeline;
    byId("timeline").hidden = !rows.length;
    if (!rows.length)
        return null;
    if (colored.includes(OUTSIDE_NAME))
        document.documentElement.style.setProperty(`--color-${colored.indexOf(OUTSIDE_NAME)}`, "var(--outside)");
    byId("colors").append(...colored.map((name, color) => element("li", button(
        "plain", event => spotlight.pickKernel(name, event.currentTarget), swatch(`color-${color}`), name))));
    if (model.row_count > colored.filter(name => name !== OUTSIDE_NAME).length)
        byId("colors").append(element("li", swatch("other"), "all others"));
    byId("merged").textContent = describeMerging(model.timeline);
    byId("blanks").textContent = describeBlanks(model);
    const timeline = new Timeline(model), spotlight = new Spotlight(model, timeline);
    connectButtons(spotlight, model.steps);
    connectPointer(spotlight);
    connectKeys(spotlight);
    connectDock();
    byId("rows-frame").addEventListener("scroll", () => timeline.redraw());
    new ResizeObserver(() => timeline.redrawAll()).observe(byId("rows-frame"));
    timeline.draw();
    // An address that points at something shows it, once the browser has restored the page's scroll position.
    const arrive = () =>
        spotlight.hasSubject || timeline.selected || !timeline.view.isWhole ? bringIntoSight() : undock();
    addEventListener("popstate", () => requestAnimationFrame(arrive));
    arrive();
    return spotlight;
}
