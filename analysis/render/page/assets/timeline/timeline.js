// The timeline's rows: their layout, what is marked, dimmed and selected in them, and what lies at a point.
import {DIMMED, NO_COLOR} from "../data.js";
import {byId} from "../dom.js";
import {formatDuration, formatPoint} from "../format.js";
import {Axis} from "./axis.js";
import {holdsAny} from "./calls.js";
import {workOf} from "./describe.js";
import {RunMap} from "./map.js";
import {COLUMN, Painter, WIDE} from "./paint.js";
import {Viewport} from "./viewport.js";

const HEADING_HEIGHT = 22, ROW_GAP = 3, QUEUE_HEIGHT = 44, ROW_HEIGHT = 20, GUTTER = 190;
const PAPER = {width: 690, density: 3}; // A4, less its margins: a wider drawing would shrink its text
const KIND_ORDER = ["label", "group", "submission", "task", "compile"];

// Queues by device, each under its labels; then the threads by process.
function sortKey(row) {
    const kind = KIND_ORDER.indexOf(row.kind);
    return "queue" in row ? [0, row.device, row.queue, kind, row.depth, row.ordinal]
                          : [1, row.process, row.thread, kind, 0, row.ordinal];
}

function compareRows(one, other) {
    const otherKey = sortKey(other);
    return sortKey(one).map((value, i) => value - otherKey[i]).find(Boolean) ?? 0;
}

// Gives each row its `box`, and a `heading` if it is the first under one. Queues that hold much are tall.
// Returns the height of all.
function layOut(rows, mostLaps, hasManyHosts) {
    let top = 0, last = null;
    for (const row of rows) {
        const process = `${row.program}, pid ${row.pid}` + (hasManyHosts ? ` on ${row.host}` : "");
        const heading = "queue" in row ? `${row.device_name} · ${process}` : `Host · ${process}`;
        if (heading !== last) {
            row.heading = last = heading;
            top += HEADING_HEIGHT;
        }
        const isTall = !row.ordinal && row.lapCount > mostLaps / 100;
        row.box = {top, height: isTall ? QUEUE_HEIGHT : ROW_HEIGHT, isNamed: true};
        top += row.box.height + ROW_GAP;
    }
    return top;
}

export class Timeline {
    marks = [];      // [{start_ns, duration_ns}], in the map
    band = null;     // the one of them that runs through the rows
    hovered = null;  // the slice under the pointer
    selected = null; // the slice or cell whose details are shown
    isPrinting = false;
    isFrameRequested = false;
    isMapStale = true;
    mustScrollToSelected = false;

    constructor(model) {
        this.colored = model.timeline.colored;
        this.rows = [...model.timeline.rows].sort(compareRows);
        for (const row of this.rows)
            row.lapCount = row.kind === "group" ? row.slices.count + row.cells.count : 0;
        const all = this.rows.flatMap(row => [row.slices, row.cells]).filter(series => series.count);
        const axis = new Axis(Math.min(...all.map(series => series.starts[0])),
                              Math.max(...all.map(series => series.ends.at(-1))), model.timeline.pauses);
        this.fullestRow = this.rows.reduce((best, row) => row.lapCount > best.lapCount ? row : best);
        this.height = layOut(this.rows, this.fullestRow.lapCount, new Set(this.rows.map(row => row.host)).size > 1);
        this.map = new RunMap(this.rows, new Viewport(axis));
        this.view = Object.assign(new Viewport(axis), {onChange: () => this.redraw()});
    }

    // Dims the work that none of `names` took part in. With no names, nothing is dimmed. With `isFlagged`, the rest
    // shows even where it is far narrower than a pixel.
    highlight(names, isFlagged) {
        const isWanted = holdsAny(names);
        for (const row of this.rows) {
            const dims = row.kind === "group" && names.length > 0;
            Object.assign(row, {otherTone: dims ? "accent" : "other", isFlagged: dims && isFlagged});
            row.slices.setTones(({name, color}) => dims && !isWanted(name) ? DIMMED : color);
            row.cells.setTones(
                color => dims && (color === NO_COLOR || !isWanted(this.colored[color])) ? DIMMED : color);
        }
        this.redrawAll();
    }

    mark(marks, band) {
        Object.assign(this, {marks, band});
        this.redraw();
    }

    select(slice) {
        Object.assign(this, {selected: slice, mustScrollToSelected: Boolean(slice)});
        this.redraw();
    }

    hover(found) {
        const slice = found?.series ? found : null;
        if (slice?.series !== this.hovered?.series || slice?.index !== this.hovered?.index)
            this.redraw();
        this.hovered = slice;
    }

    // For a new size or highlight.
    redrawAll() {
        this.isMapStale = true;
        this.redraw();
    }

    redraw() {
        if (!this.isFrameRequested)
            requestAnimationFrame(() => this.draw());
        this.isFrameRequested = true;
    }

    // For a new theme, and before and after printing. A browser prints what is drawn by then, with no further frame.
    restyle(isPrinting) {
        Object.assign(this, {isPrinting, isMapStale: true});
        this.draw();
    }

    // Leaves out the rows that are scrolled away, unless it is for print.
    draw() {
        this.isFrameRequested = false;
        const surface = this.isPrinting ? PAPER : {width: byId("rows").clientWidth, density: devicePixelRatio};
        const {view, map} = this, painter = new Painter(byId("rows"), surface, this.height), frame = byId("rows-frame");
        for (const viewport of [view, map.whole]) {
            viewport.left = Math.min(GUTTER, Math.round(painter.width / 4));
            viewport.width = Math.max(painter.width - viewport.left, 1);
        }
        if (this.mustScrollToSelected) {
            const {top, height} = this.selected.row.box;
            frame.scrollTop = Math.max(Math.min(frame.scrollTop, top), top + height - frame.clientHeight);
        }
        const {scrollTop, clientHeight} = frame;
        const visible = this.rows.filter(({box}) => this.isPrinting ||
            (box.top + box.height > scrollTop && box.top - HEADING_HEIGHT < scrollTop + clientHeight));
        painter.clipped(view.left, 0, view.width, this.height, () => this.drawRows(painter, visible));
        for (const row of visible)
            this.drawTitle(painter, row);
        byId("map-frame").style.width = `${painter.width}px`; // the rows may have a scroll bar beside them
        if (this.isMapStale)
            map.drawWhole(surface, this.fullestRow);
        this.isMapStale = this.mustScrollToSelected = false;
        map.drawView(surface, view, this.marks);
        this.describeRange();
    }

    describeRange() {
        const {from, to, span, isWhole, axis} = this.view, pausedNs = axis.pausedNs(from, to), range = byId("range");
        range.textContent = formatDuration(to - from - pausedNs) +
            (pausedNs ? ` and ${formatDuration(pausedNs)} paused` : "") +
            (isWhole ? "" : ` from ${formatPoint(from, span / 100, to)}`);
        Object.assign(range.dataset, {fromNs: from, toNs: to});
    }

    drawRows(painter, rows) {
        const {view} = this;
        painter.grid(view);
        for (const {box} of rows)
            painter.box("well", view.left, box.top, view.width, box.height);
        painter.pauses(view, this.height, true);
        for (const row of rows)
            painter.row(row, row.box, view);
        if (this.band)
            painter.mark(view, this.band, this.height);
        for (const {row, series, index, start, end} of [this.hovered, this.selected].filter(Boolean)) {
            this.drawOutline(painter, row, start, end);
            const work = series === row.slices && workOf(row, index);
            const queueRow = work && this.rows.find(other => other.kind === "group" && other.queue === work.queue);
            if (queueRow)
                this.drawOutline(painter, queueRow, work.start, work.end);
        }
    }

    drawOutline(painter, {box}, start, end) {
        const [left, right] = Painter.edges(this.view, start, end), spare = Math.max(4 - (right - left), 0) / 2;
        if (left <= right)
            painter.outline("text", left - spare, box.top, right - left + 2 * spare, box.height);
    }

    // A narrow gutter has room only for what tells a thread's rows apart.
    drawTitle(painter, row) {
        if (row.heading)
            painter.text("text", row.heading, 2, row.box.top - HEADING_HEIGHT / 2, painter.width, 600);
        const title = row.kind === "label" ? "labels" : row.title;
        if (!row.ordinal && row.depth <= 1)
            painter.title(row === (this.hovered ?? this.selected)?.row ? "accent" : "quiet",
                          this.view.left < GUTTER * 0.8 ? title.split(", ").at(-1) : title, row.box, this.view);
    }

    // The row at a point of the canvas; its slices there, or its cells; and those that touch `reach` pixels around.
    slicesAround(x, y, reach) {
        const {view} = this, row = this.rows.find(({box}) => y >= box.top && y < box.top + box.height + ROW_GAP);
        if (!row || x < view.left)
            return null;
        const [time, from, to] = [x, x - reach, x + reach].map(each => view.timeAt(each));
        const [part] = row.exact.within(time, time);
        const series = !row.cells.count || row.exact.starts[part] <= time ? row.slices : row.cells;
        const [first, last] = series.within(from, to);
        return first < last ? {row, series, time, from, to, count: last - first} : null;
    }

    // The slice or cell that is nearest to a point, within `reach` pixels; or null.
    findNearest(x, y, reach) {
        const {row, series, time} = this.slicesAround(x, y, reach) ?? {};
        if (!row)
            return null;
        const [next] = series.within(time, time);
        const isBefore = next === series.count || time - series.ends[next - 1] < series.starts[next] - time;
        return series.at(row, isBefore ? next - 1 : next);
    }

    // What lies at a point: a slice or a cell; {row, start, end} for a crowd; {start, end} for a pause; or null.
    find(x, y) {
        const {view} = this, seen = this.slicesAround(x, y, COLUMN), nearest = this.findNearest(x, y, COLUMN);
        if (!seen) {
            const [pause] = x < view.left ? [] : view.axis.pausesIn(view.timeAt(x), view.timeAt(x));
            return pause ? {start: pause[0], end: pause[1]} : null;
        }
        const isCrowd = seen.series === seen.row.slices && seen.count > 1 &&
            view.xOf(nearest.end) - view.xOf(nearest.start) < WIDE;
        return isCrowd ? {row: seen.row, start: seen.from, end: seen.to} : nearest;
    }

    namesStartingAt(ns) {
        return this.rows.filter(row => row.kind === "group").flatMap(({slices}) => {
            const index = slices.within(ns, ns)[1];
            return slices.starts[index] === ns ? [slices.subjects[index].name] : [];
        });
    }

    // How the address names a slice, "ROW.PLACE", or a cell, "ROW.mPLACE".
    keyOf(slice) {
        return slice && `${this.rows.indexOf(slice.row)}.${slice.series === slice.row.cells ? "m" : ""}${slice.index}`;
    }

    fromKey(key) {
        const [, place, isCell, index] = /^(\d+)\.(m?)(\d+)$/.exec(key) ?? [];
        const row = this.rows[Number(place)], series = isCell ? row?.cells : row?.slices;
        return Number(index) < series?.count ? series.at(row, Number(index)) : null;
    }

    // Shows up to `span` around the time nearest to `time` at which every slice is kept.
    showExactNear(time, span) {
        const {starts, ends} = this.fullestRow.exact, {whole} = this.map;
        const distances = starts.map((start, i) => Math.max(start - time, time - ends[i]));
        const part = distances.indexOf(Math.min(...distances));
        const [start, end] = part < 0 ? [whole.from, whole.to] : [starts[part], ends[part]];
        const shown = Math.min(span, end - start), from = Math.min(Math.max(time - shown / 2, start), end - shown);
        this.view.showAround(from, from + shown, 0);
    }
}
