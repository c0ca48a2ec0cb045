// What the timeline points out: a finding's example or a kernel's calls, a slice, and the part of the run. An action
// moves the view and writes to the address. All else follows from the address, and so comes back with it.
import {remember, watch} from "../address.js";
import {OUTSIDE_NAME} from "../data.js";
import {byId, element} from "../dom.js";
import {formatCount, formatDuration, formatMany} from "../format.js";
import {Calls} from "./calls.js";
import {describe} from "./describe.js";
import {bringIntoSight, keepingStill, undock} from "./dock.js";
import {drawHistogram} from "./histogram.js";

// These kinds are about the time between work, so they dim none of it.
const KINDS_BETWEEN_WORK =
    ["gpu_starved", "sync_round_trip", "slow_poll", "compile_stall", "device_imbalance", "busy_poll"];
const NO_SUBJECT = {finding: null, example: null, kernel: null, slice: null};
const EXAMPLE_ROOM = 2, CALL_ROOM = 6; // what is shown on each side of one, in its own lengths

const wrap = (place, count) => (place + count) % count;
// The place that a number from 1 names in a list, or -1.
const placeIn = (list, number) => /^\d+$/.test(number) && number <= list.length ? number - 1 : -1;

export class Spotlight {
    finding = null;
    example = 0;
    calls = null; // of the picked kernel
    row = null;   // its row in the table, if that has one
    latestCalls = null; // kept, since finding them takes a pass over all slices
    isMoving = false; // the latest action was a pan or a zoom

    constructor(model, timeline) {
        Object.assign(this, {model, timeline, view: timeline.view});
        watch(["finding", "kernel"], (number, name) => this.showSubject(number, name));
        watch(["finding", "kernel", "example", "slice"], (_, __, example, slice) => this.showPlace(example, slice));
        watch(["from", "to"], (from, to) => this.showRange(from, to));
        addEventListener("popstate", () => this.isMoving = false);
    }

    get hasSubject() {
        return Boolean(this.finding ?? this.calls);
    }

    // ---- Actions ----

    rangeForAddress() {
        const {isWhole, from, to} = this.view;
        return isWhole ? {from: null, to: null} : {from: String(Math.round(from)), to: String(Math.round(to))};
    }

    save(changes, isStep) {
        this.isMoving = false;
        remember({...changes, ...this.rangeForAddress()}, isStep);
    }

    // `change` pans or zooms the view. Back undoes a series of these at once.
    move(change) {
        change();
        const isStep = !this.isMoving;
        this.isMoving ||= !this.view.isWhole;
        remember(this.rangeForAddress(), isStep);
    }

    // Takes null for none.
    select(slice) {
        if (slice && (slice.end < this.view.from || slice.start > this.view.to))
            this.view.centerOn(slice.start);
        remember({slice: this.timeline.keyOf(slice), ...this.rangeForAddress()});
    }

    zoomTo({start, end}) {
        this.view.showAround(start, end, 1);
        this.save({}, true);
    }

    showAll() {
        this.view.showAll();
        this.save({}, true);
    }

    clear() {
        this.save(NO_SUBJECT, this.hasSubject);
        undock();
    }

    // The same finding again moves on to its next example.
    pickFinding(finding, opener) {
        this.open(opener, () => finding === this.finding ? this.step(1) : this.goToExample(finding, 0));
    }

    // The same name again lets it go.
    pickKernel(name, opener) {
        if (name === this.calls?.name) {
            keepingStill(opener.closest(".card") ?? opener, () => this.clear());
            return;
        }
        const calls = this.callsOf(name), selected = calls.placeOf(this.timeline.selected);
        const place = selected >= 0 ? selected : Math.min(calls.placeFrom(this.view.from), calls.count - 1);
        this.open(opener, () => this.goToCall(calls, place));
    }

    // After a click the keys go to the timeline. One who came by keyboard keeps the focus, to press Enter again.
    open(opener, change) {
        const isByKeyboard = opener.matches(":focus-visible, :has(:focus-visible)");
        keepingStill(opener.closest(".card") ?? opener, change);
        bringIntoSight(opener.isConnected ? opener : null);
        if (!isByKeyboard)
            byId("rows").focus({preventScroll: true});
    }

    // To the next example or call for 1, and to the one before for -1. Past the last comes the first.
    step(direction) {
        const {finding, calls, timeline: {selected}} = this;
        if (finding?.examples.length)
            this.goToExample(finding, wrap(this.example + direction, finding.examples.length));
        if (!calls?.count)
            return;
        const place = calls.placeOf(selected), after = calls.placeFrom(selected?.start ?? this.view.middleNs);
        this.goToCall(calls, wrap(place >= 0 ? place + direction : after + Math.min(direction, 0), calls.count));
    }

    goToSlowest() {
        this.goToCall(this.calls, this.calls.findSlowest());
    }

    goToExample(finding, place) {
        const example = finding.examples[place];
        if (example)
            this.view.showAround(example.start_ns, example.start_ns + example.duration_ns, EXAMPLE_ROOM);
        else
            this.view.showAll();
        const number = this.model.findings.indexOf(finding) + 1;
        this.save({...NO_SUBJECT, finding: number, example: example ? place + 1 : null}, finding !== this.finding);
    }

    // The scale stays from call to call while it suits them, so that they can be compared by eye.
    goToCall(calls, place) {
        const call = place >= 0 ? calls.at(place) : null, share = call && (call.end - call.start) / this.view.span;
        if (call && share > 1 / 50 && share < 1 / 2)
            this.view.centerOn((call.start + call.end) / 2);
        else if (call)
            this.view.showAround(call.start, call.end, CALL_ROOM);
        this.save({...NO_SUBJECT, kernel: calls.name, slice: this.timeline.keyOf(call)}, calls !== this.calls);
    }

    // ---- What follows from the address ----

    callsOf(name) {
        if (this.latestCalls?.name !== name)
            this.latestCalls = new Calls(this.timeline.rows, name);
        return this.latestCalls;
    }

    showSubject(number, name) {
        const {findings, rows} = this.model;
        const row = this.row = rows.find(other => other.name === name && other.type !== "groups");
        const finding = this.finding = findings[placeIn(findings, number)] ?? null;
        this.calls = !finding && name && (row || this.callsOf(name).count) ? this.callsOf(name) : null;
        const blamed = !finding || KINDS_BETWEEN_WORK.includes(finding.kind) ? []
            : finding.subjects.flatMap(subject => subject.next ? [subject.name, subject.next] : [subject.name]);
        if (blamed.length) // an example may be of a kernel that the finding has no room to name
            blamed.push(...finding.examples.flatMap(example => this.timeline.namesStartingAt(example.start_ns)));
        this.timeline.highlight(this.calls ? [name] : blamed, Boolean(this.calls));
        document.querySelectorAll(".finding").forEach(
            (item, i) => item.ariaCurrent = findings[i] === finding ? "true" : null);
        for (const item of byId("colors").querySelectorAll("button"))
            item.setAttribute("aria-pressed", item.textContent === this.calls?.name);
        byId("spotlight").hidden = !this.hasSubject;
        byId("slowest").hidden = !this.calls;
        for (const id of ["previous", "next", "slowest"])
            byId(id).disabled = !(finding?.examples.length || this.calls?.count);
        const color = this.timeline.colored.indexOf(name);
        byId("histogram").replaceChildren(
            ...this.calls && row ? drawHistogram(row, color < 0 ? "accent" : `color-${color}`) : []);
    }

    showPlace(number, sliceKey) {
        const {finding, calls, timeline} = this, marks = finding?.examples ?? [], slice = timeline.fromKey(sliceKey);
        this.example = Math.max(placeIn(marks, number), 0);
        timeline.mark(marks, marks[this.example]);
        timeline.select(slice);
        const subject = finding?.title ?? calls?.name;
        byId("shown").replaceChildren(...subject ? [
            Object.assign(element("strong", subject), {title: subject}), " ",
            element("span", finding ? this.describeExample() : this.describeCall(slice)),
        ] : []);
        byId("details").hidden = !slice;
        byId("facts").replaceChildren(...slice ? describe(slice, timeline.colored) : []);
        const name = slice?.row.kind === "group" && slice.series.subjects?.[slice.index].name;
        byId("its-calls").hidden = !name || calls?.placeOf(slice) >= 0;
        byId("its-calls").value = name;
        byId("copy").textContent = "Copy";
    }

    describeExample() {
        const {examples} = this.finding, example = examples[this.example];
        return example ? `example ${this.example + 1} of ${examples.length}, ${formatDuration(example.duration_ns)}`
                       : "it has no single place in the run";
    }

    describeCall(slice) {
        const {calls} = this, place = calls.placeOf(slice), {isMerged} = this.model.timeline;
        const noun = calls.name === OUTSIDE_NAME ? "buffer" : calls.areSingle ? "call" : "group";
        const among = (this.row?.outside_count ? " in the sample" : "") + (isMerged ? " kept in this page" : "");
        if (!calls.count)
            return `no calls${among}${isMerged ? ": export it alone, with -k" : ""}`;
        return place < 0 ? formatMany(calls.count, noun) + among
                         : `${noun} ${formatCount(place + 1)} of ${formatCount(calls.count)}${among}, ` +
                               formatDuration(slice.end - slice.start);
    }

    showRange(from, to) {
        const shown = this.rangeForAddress(), isTime = text => /^-?\d{1,19}$/.test(text);
        if (from === shown.from && to === shown.to)
            return;
        if (isTime(from) && isTime(to) && Number(from) < Number(to))
            this.view.showAround(Number(from), Number(to), 0);
        else
            this.view.showAll();
    }
}
