// What the timeline says about a slice, in the tip and in its details. The facts are those of ../../timeline.c.
import {COLORS, TONES, toneName, unzigzag} from "../data.js";
import {element, swatch} from "../dom.js";
import {formatBytes, formatCount, formatDuration, formatMany, formatPercent, formatPoint} from "../format.js";

const LAP_MIXED = 1, LAP_OVERLAPPED = 2, LAP_UNCERTAIN = 4, LAP_ORDERED = 8, LAP_CLOCKED = 16;
const LAP_OUTSIDE_SAMPLE = 32;
const LARGEST_SHOWN = 5;

function describeGroup([calls, flags, isDispatch, bytes, ...grid], duration) {
    const isMixed = flags & LAP_MIXED;
    if (flags & LAP_OUTSIDE_SAMPLE)
        return {pairs: [["Calls", formatCount(calls)]],
                remarks: ["A command buffer outside the sample: its calls were counted, and timed as one."]};
    return {
        pairs: [
            calls > 1 && ["Calls", formatCount(calls)],
            calls > 1 && !isMixed && ["Mean", formatDuration(duration / calls)],
            grid[0] && ["Workgroups", grid.map(size => formatCount(size - 1)).join(" × ")],
            bytes && ["Memory", (isDispatch ? "at most " : "") + formatBytes(bytes - 1)],
        ],
        remarks: [
            calls > 1 && (flags & LAP_ORDERED ? "Barriers order these calls, but only their joint time was measured."
                                              : "Nothing orders these calls, so only their joint time is measured."),
            flags & LAP_CLOCKED && "This is its running time, by the kernel's own clock. Its cost, as in the table, " +
                                   "lasts until the next call starts.",
            flags & LAP_OVERLAPPED && "Another queue or process used the device meanwhile.",
            flags & LAP_UNCERTAIN && "Its start is uncertain: it may hold part of a wait.",
        ],
    };
}

export const callsIn = ({facts: [calls]}) => calls;
// Whether the table's minimum, maximum and histogram count a slice.
export const isTimedAlone = ({facts: [calls, flags]}) => calls === 1 && !(flags & (LAP_UNCERTAIN | LAP_OUTSIDE_SAMPLE));

// Where a submission's work ran, or null if none was timed.
export function workOf(row, index) {
    const [, queue, delay, duration] = row.slices.subjects[index].facts;
    const start = row.slices.starts[index] + unzigzag(delay);
    return row.kind === "submission" && duration ? {queue, start, end: start + duration} : null;
}

function describeSubmission([dispatches, , delay, duration]) {
    return {pairs: [
        ["Dispatches", formatCount(dispatches)],
        duration && ["Work starts after", formatDuration(unzigzag(delay))],
        duration && ["Work takes", formatDuration(duration)],
    ]};
}

function describeTask([polls, yields, pollNs, isReady]) {
    return {
        pairs: [["Polls", formatCount(polls)], ["Not ready", formatCount(yields)], ["In polls", formatDuration(pollNs)]],
        remarks: [!isReady && "It never became ready."],
    };
}

const DESCRIBERS = {
    group: describeGroup,
    submission: describeSubmission,
    task: describeTask,
    compile: () => ({remarks: ["One call that created pipelines or shaders, named after the first."]}),
    label: () => ({}),
};

// A pair is [term, value]. Pairs and remarks that are false are left out.
function factElements(title, pairs, remarks = []) {
    const pairElement = ([term, value]) => element("div", element("dt", ...[term].flat()), element("dd", value));
    return [element("strong", ...title),
            element("dl", ...pairs.filter(Boolean).map(pairElement)),
            ...remarks.filter(Boolean).map(remark => element("p", remark))];
}

function describeSlice(row, index) {
    const {name, facts, color} = row.slices.subjects[index];
    const start = row.slices.starts[index], duration = row.slices.ends[index] - start;
    const {pairs = [], remarks} = DESCRIBERS[row.kind](facts, duration);
    return factElements([swatch(toneName(row, color)), name],
                        [["Duration", formatDuration(duration)], ["Start", formatPoint(start, 1)], ...pairs], remarks);
}

// `busy` has the time of each tone.
function describeMany(row, colored, {count, duration, busy}, remark) {
    const total = busy.reduce((sum, ns) => sum + ns);
    const largest = [...busy.keys()].filter(tone => tone < COLORS && busy[tone]).sort((a, b) => busy[b] - busy[a]);
    return factElements([`${formatMany(count, row.kind)} in ${formatDuration(duration)}`], [
        [row.kind === "group" ? "Busy" : "Covered", formatPercent(duration ? total / duration : 0)],
        ...largest.slice(0, LARGEST_SHOWN).map(
            tone => [[swatch(toneName(row, tone)), colored[tone]], formatDuration(busy[tone])]),
    ], [remark]);
}

function describeCrowd(row, colored, from, to) {
    const [first, last] = row.slices.within(from, to);
    const busy = new Float64Array(TONES);
    row.slices.addBusy(busy, first, last, from, to);
    return describeMany(row, colored, {count: last - first, duration: to - from, busy}, "Zoom in to see each.");
}

function describeCell(row, colored, index) {
    const {starts, ends, sliceCounts, busy} = row.cells;
    return describeMany(row, colored,
                        {count: sliceCounts[index], duration: ends[index] - starts[index], busy: busy[index]},
                        "Merged to keep the page small. The sums are exact; the order within is not kept.");
}

function describePause(start, end) {
    return factElements(["Paused"], [["Duration", formatDuration(end - start)], ["Start", formatPoint(start, 1)]],
                        ["What ran meanwhile was not measured, and is in no figure. The timeline shortens long pauses."]);
}

// Takes what Timeline.find() gives, and returns elements.
export function describe({row, series, index, start, end}, colored) {
    if (!row)
        return describePause(start, end);
    if (!series)
        return describeCrowd(row, colored, start, end);
    return series === row.slices ? describeSlice(row, index) : describeCell(row, colored, index);
}
