// Starts the page, and joins the findings and the tables to the timeline.
import {connectControls} from "./timeline/controls.js";
import {readModel} from "./data.js";
import {button, byId, element, swatch} from "./dom.js";
import {formatCount, formatDuration, formatMany} from "./format.js";
import {showInside} from "./inside.js";
import {showSummary} from "./summary.js";
import {showTables} from "./tables.js";
import {Timeline} from "./timeline/timeline.js";

// These kinds are about the time between work, so they dim none of it.
const KINDS_BETWEEN_WORK =
    ["gpu_starved", "sync_round_trip", "slow_poll", "compile_stall", "device_imbalance", "busy_poll"];

// What the timeline has been asked to point out: one finding, one name, or nothing.
class Spotlight {
    constructor(timeline) {
        this.timeline = timeline;
    }

    set(subject, {names = [], marks = [], band = null, words = ""} = {}) {
        this.subject = subject;
        document.querySelector(".finding[aria-current]")?.removeAttribute("aria-current");
        byId("shown").textContent = words;
        if (!this.timeline)
            return;
        Object.assign(this.timeline, {marks, band});
        this.timeline.highlight(names);
        if (subject)
            byId("timeline").scrollIntoView({block: "nearest"});
    }

    toggleName(name) {
        if (name === this.subject)
            this.set(null);
        else
            this.set(name, {names: [name], words: `Highlighted: ${name}`});
    }

    // The same finding again moves on to its next example.
    showFinding(finding, item) {
        const {examples, subjects, title} = finding;
        this.place = finding === this.subject ? (this.place + 1) % examples.length : 0;
        const example = examples[this.place];
        const place =
            example ? `: example ${this.place + 1} of ${examples.length}, ${formatDuration(example.duration_ns)}` : "";
        const names = KINDS_BETWEEN_WORK.includes(finding.kind) ? []
            : subjects.flatMap(({name, next}) => next ? [name, next] : [name]);
        this.set(finding, {names, marks: examples, band: example, words: title + place});
        item.setAttribute("aria-current", "true");
        if (example)
            this.timeline?.view.showAround(example.start_ns, example.start_ns + example.duration_ns, 2);
        else
            this.timeline?.view.showAll();
    }
}

function describeMerging({rows, isMerged, omitted}) {
    const total = count => rows.reduce((sum, row) => sum + count(row), 0);
    const kept = total(row => row.slices.count), all = total(row => row.cells.sliceCounts.reduce((a, b) => a + b, 0));
    return (isMerged ? `To keep this page small, ${formatCount(kept)} of ${formatMany(all, "slice")} are kept one by ` +
                       "one: around the findings and at even steps, underlined in the map. The rest are merged into " +
                       "exact sums, and hatched when you zoom in. The tables count everything. For all of one part, " +
                       "use --from and --to, or the Perfetto trace."
                     : `All ${formatMany(kept, "slice")} are kept, to the nanosecond.`) +
        (omitted ? ` ${formatCount(omitted)} more are on rows that did not fit; the Perfetto trace has them.` : "");
}

function connectTheme(onChange) {
    const wish = matchMedia("(prefers-color-scheme: dark)");
    const setDark = isDark => {
        document.documentElement.dataset.theme = isDark ? "dark" : "light";
        byId("theme").setAttribute("aria-pressed", isDark);
        onChange();
    };
    setDark(wish.matches);
    wish.addEventListener("change", () => setDark(wish.matches));
    byId("theme").addEventListener("click", () => setDark(document.documentElement.dataset.theme !== "dark"));
}

function showTimeline(model, spotlight) {
    connectControls(spotlight.timeline, model.steps, () => spotlight.set(null));
    byId("colors").append(...model.timeline.colored.map((name, color) => element(
        "li", button("plain", () => spotlight.toggleName(name), swatch(`color-${color}`), name))));
    if (model.rows.length > model.timeline.colored.length)
        byId("colors").append(element("li", swatch("other"), "all others"));
    byId("merged").textContent = describeMerging(model.timeline);
}

async function start() {
    let timeline = null;
    connectTheme(() => timeline?.redrawAll());
    const model = await readModel(byId("data").textContent);
    timeline = model.timeline.rows.length ? new Timeline(model) : null;
    const spotlight = new Spotlight(timeline);
    showSummary(model, (finding, item) => spotlight.showFinding(finding, item));
    showTables(model, name => spotlight.toggleName(name));
    showInside(model);
    byId("timeline").hidden = !timeline;
    if (timeline)
        showTimeline(model, spotlight);
    byId("loading").hidden = true;
    document.querySelector("main").hidden = false;
}

start().catch(error => {
    byId("loading").textContent = `This report cannot be read: ${error.message}`;
    throw error;
});
