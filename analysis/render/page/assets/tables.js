// The tables of kernels, tasks and devices.
import {button, byId, element, swatch, toned} from "./dom.js";
import {formatBytes, formatCount, formatDuration, formatMany, formatPercent} from "./format.js";
import {Table} from "./table.js";

const SVG = "http://www.w3.org/2000/svg";
const TYPE_TAGS = {mixed_groups: "mixed group", operations: "not a kernel", sessions: "session"};

const column = (title, key, show) => ({title, value: item => item[key], show});
const meanRunning = row => row.running_count ? row.running_ns / row.running_count : null;
const shareBar = (share, tone) => [formatPercent(share), toned(element("span.share"), tone, share)];

// A bar for a single call stays visible.
function histogram(row) {
    if (!row.histogram.length)
        return element("span.spread", formatDuration(row.max_ns));
    const svg = document.createElementNS(SVG, "svg"), path = svg.appendChild(document.createElementNS(SVG, "path"));
    const tallest = Math.max(...row.histogram);
    svg.setAttribute("viewBox", `0 0 ${3 * row.histogram.length} 18`);
    const bar = (size, i) => size ? `M${3 * i} 18h2.5v-${Math.max(1.2, 18 * size / tallest).toFixed(1)}h-2.5z` : "";
    path.setAttribute("d", row.histogram.map(bar).join(""));
    const spread = element("span.spread", element("span", formatDuration(row.min_ns)), svg,
                           element("span", formatDuration(row.max_ns)));
    spread.title = `${formatMany(row.samples, "call")} timed alone`;
    return spread;
}

function flagged(text, count, explanation) {
    const tag = count && element("span.tag", text);
    if (tag)
        tag.title = `${formatMany(count, "group")}: ${explanation}`;
    return tag;
}

// `onPick` takes the name of a row that the user wants to see on the timeline.
function showKernels(model, onPick) {
    const {colored} = model.timeline;
    const toneOf = ({name}) => colored.includes(name) ? `color-${colored.indexOf(name)}` : "other";
    const showName = (name, row) => {
        const label = button("plain", () => onPick(name, label), swatch(toneOf(row)), name);
        label.title = name;
        label.disabled = row.type === "groups";
        const type = row.is_ordered ? "timed as one" : TYPE_TAGS[row.type];
        return element("span.name", label, type && element("span.tag", type),
                       flagged("overlapped", row.overlapped_count, "other work used the device meanwhile"),
                       flagged("outliers", row.preempted_count, "very long for their shape; possibly preempted"),
                       flagged("warm-up", row.warm_up_count, "a first call that was far longer than later ones"));
    };
    const hasNesting = model.sessions.some(row => row.self_ns < row.total_ns);
    const table = new Table("kernels", model, "rows", [
        column("Name", "name", showName),
        column("Share", "share", (share, row) => shareBar(share, toneOf(row))),
        {title: "Total", value: row => row.total_ns || null, show: formatDuration},
        ...hasNesting ? [{title: "Self", value: row => row.self_ns ?? null, show: formatDuration}] : [],
        {title: "Shared", value: row => row.shared_ns || null, show: formatDuration},
        column("Calls", "count", formatCount),
        column("Mean", "mean_ns", formatDuration),
        ...model.instrument === "kernel_clocks" ? [{title: "Running", value: meanRunning, show: formatDuration}] : [],
        column("Median", "median_ns", formatDuration),
        column("p95", "p95_ns", formatDuration),
        column("Min, distribution, max", "max_ns", (_, row) => toned(histogram(row), toneOf(row))),
        column("Bandwidth", "bytes_per_s",
               (rate, {type}) => `${type === "operations" || type === "sessions" ? "" : "≤ "}${formatBytes(rate)}/s`),
    ], 2);
    byId("filter").addEventListener("input", event => table.setFilter(event.target.value));
    byId("kernels-caption").textContent =
        "Total and mean are from groups of that row alone, in which calls may overlap. Shared is a kernel's time in " +
        "mixed groups, which have rows of their own: do not add it up. Distributions are of calls timed alone, on a " +
        `logarithmic scale; median and p95 are within ${formatPercent(model.percentile_error)}. ` +
        (model.instrument === "kernel_clocks" ? "Times are what calls add to the run. Running is a call's mean from " +
                                                "its own start to its own end, as the timeline draws it. " : "") +
        (hasNesting ? "Self is a session's time outside the sessions within it. " : "") +
        (model.sessions.length ? "A session's share is of all sessions. " : "") + "Click a name to see it on the timeline.";
}

export function showTables(model, onPick) {
    showKernels(model, onPick);
    new Table("tasks", model, "tasks", [
        column("Name", "name", String),
        column("Waits", "count", formatCount),
        column("Polls", "poll_count", formatCount),
        column("Not ready", "yield_count", formatCount),
        column("In polls", "total_poll_ns", formatDuration),
        column("First poll to last", "elapsed_ns", formatDuration),
    ], 4);
    new Table("devices", model, "devices", [
        column("Name", "title", String),
        column("Busy share", "busy_share", share => shareBar(share, "useful")),
        column("Busy", "busy_ns", formatDuration),
        column("Window", "window_ns", formatDuration),
        column("Dispatches", "dispatches", formatCount),
        column("Submissions", "submissions", formatCount),
        column("Score", "score", score => score.toFixed(0)),
    ], 2);
}
