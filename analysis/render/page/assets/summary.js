// The top of the page: the score, how the window was spent, the findings and the notes.
import {button, byId, element, swatch, terms, toned} from "./dom.js";
import {formatCount, formatDuration, formatMany, formatPercent} from "./format.js";

function showHeader(model) {
    const devices = model.devices.filter(device => !device.is_own);
    const {processes, omitted} = model, otherCount = processes.length + omitted.processes - 1;
    const program = processes[0]?.program ?? "Empty run";
    byId("program").textContent = program + (otherCount > 0 ? ` and ${formatCount(otherCount)} more` : "");
    document.title = `${program} – vklap`;
    byId("setting").textContent = [
        devices.length === 1 ? devices[0].title : formatMany(devices.length + omitted.devices, "device"),
        `mode ${model.mode}`, `placement ${model.placement}`,
        model.instrument !== "none" && `by ${model.instrument.replace("_", " ")}`, `vklap ${model.vklap_version}`,
    ].filter(Boolean).join(" · ");
}

function showScore(model) {
    const {score, steps, dispatches} = model, isScored = model.no_score_reason === null;
    const hasVulkan = model.mode !== "none";
    byId("score").textContent = isScored ? score.toFixed(0) : "–";
    const tone = score >= 90 ? "good" : score >= 60 ? "medium" : "critical";
    if (isScored)
        toned(byId("dial"), tone).style.setProperty("--score", score);
    else
        byId("score-caption").textContent = "no score";
    byId("figures").append(...terms([
        isScored && ["Window", formatDuration(model.window_ns)],
        hasVulkan && ["GPU work", formatDuration(model.grouped_ns)],
        hasVulkan && ["Dispatches timed", formatCount(dispatches.timed)],
        ...["untimed", "dropped", "excluded"].map(
            key => dispatches[key] && [`Dispatches ${key}`, formatCount(dispatches[key])]),
        hasVulkan && ["Submissions", formatCount(model.submission_count)],
        steps && ["Steps", formatCount(steps.count)],
        steps && ["Median step", formatDuration(steps.median_ns)],
        steps && isScored && ["Steps alone score", steps.score.toFixed(0)],
    ]));
    byId("split").hidden = !isScored;
    for (const [cause, ns] of Object.entries(model.causes).filter(([, ns]) => ns > 0).sort((a, b) => b[1] - a[1])) {
        const key = cause.replace(/_ns$/, ""), share = ns / model.window_ns;
        byId("split-bar").append(toned(element("span"), key, share));
        byId("split-parts").append(
            element("li", swatch(key), `${key.replaceAll("_", " ")} `, element("span.quiet", formatPercent(share))));
    }
}

function findingCost(finding, isScored) {
    if (!finding.lost_ns)
        return element("span.cost.quiet", "advice");
    const about = finding.is_estimate ? "about " : "";
    const part = (ns, words) =>
        ns > finding.lost_ns / 20 && element("span.quiet.small", `${formatDuration(ns)} ${words}`);
    return element("span.cost", isScored && element("strong", `−${finding.points.toFixed(1)} points`),
                   element("span.quiet.small", about + formatDuration(finding.lost_ns)),
                   finding.lost_per_step_ns &&
                       element("span.quiet.small", `${formatDuration(finding.lost_per_step_ns)} a step`),
                   part(finding.warm_up_ns, "in warm-up"),
                   part(finding.rare_ns, `in ${formatMany(finding.rare_count, "rare case")}`));
}

function meanwhileLine({meanwhile}, type, where) {
    const parts = meanwhile.filter(part => part.type === type);
    const words = `Meanwhile, ${where}: ` +
        parts.map(part => `${part.name} (${formatDuration(part.time_ns)})`).join(", ");
    return parts.length && Object.assign(element("span.subjects.quiet.small", words), {title: words});
}

function subjectLine({kind, subjects}) {
    const title = ({name, next}) =>
        next ? `${name} then ${next}` : kind === "barrier_gaps" ? `the gaps after ${name}` : name;
    const words = (kind === "gpu_starved" ? "Before: " : "In: ") +
        subjects.map(each => title(each) + (each.time_ns ? ` (${formatDuration(each.time_ns)})` : "")).join(", ");
    return subjects.length && Object.assign(element("span.subjects.quiet.small", words), {title: words});
}

function showFindings(model, onPick) {
    const isScored = model.no_score_reason === null;
    const none = model.hidden_findings.length
        ? `Every finding is allowed, and so hidden: ${model.hidden_findings.join(", ")}.` : "Nothing to fix was found.";
    byId("no-findings").textContent = model.empty_reason ?? model.no_score_reason ??
        (model.findings.length ? "" : none);
    if (isScored && model.inspect_command)
        byId("no-findings").append(" The score is about keeping the GPU busy. To see why the largest kernels take ",
                                   "their time: ", element("code", model.inspect_command));
    for (const finding of model.findings) {
        const item = button("finding", () => onPick(finding, item),
            element("span", finding.lost_ns && swatch(finding.kind), element("strong", finding.title),
                    element("span.tag.priority", finding.priority),
                    element("span.tag", finding.kind), finding.is_estimate && element("span.tag", "estimate")),
            findingCost(finding, isScored),
            element("span.detail.quiet", finding.evidence),
            subjectLine(finding),
            meanwhileLine(finding, "session", "in sessions"),
            meanwhileLine(finding, "calls", "the host was"),
            element("span.detail", finding.action));
        byId("finding-list").append(element("li", toned(item, finding.priority)));
    }
}

function showNotes({notes, omitted: {notes: omitted}}) {
    for (const note of notes)
        byId(note.is_warning ? "warnings" : "notes").append(element("li", note.text));
    if (omitted)
        byId("warnings").append(element("li", `${formatMany(omitted, "more note")} did not fit in this page.`));
}

// `onPick` takes a finding that the user wants to see on the timeline, and its element.
export function showSummary(model, onPick) {
    showHeader(model);
    showScore(model);
    showFindings(model, onPick);
    showNotes(model);
}
