// The timeline's layout and state: what is shown, marked, highlighted and picked.
import {DIMMED, NO_COLOR} from "../data.js";
import {describeCell, describeCrowd, describeSlice, workOf} from "./describe.js";
import {byId} from "../dom.js";
import {formatDuration, formatPoint} from "../format.js";
import {COLUMN, MAP_HEIGHT, Painter, RULER_HEIGHT, WIDE} from "./paint.js";
import {Viewport} from "./viewport.js";

const HEADING_HEIGHT = 22, ROW_GAP = 3, QUEUE_HEIGHT = 44, ROW_HEIGHT = 20, GUTTER = 190;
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

const weight = ({kind, slices, cells}) => kind === "group" ? slices.count + cells.count : 0;

// Gives each row its `box`, and a `heading` if it is the first under one. Queues that hold much are tall.
// Returns the height of all.
function layOut(rows, mostWeight, hasManyProcesses) {
    let top = 0, last = null;
    for (const row of rows) {
        const process = `${row.program}, pid ${row.pid}` + (hasManyProcesses ? ` on ${row.host}` : "");
        const heading = "queue" in row ? `${row.device_name} · ${process}` : `Host · ${process}`;
        if (heading !== last) {
            row.heading = last = heading;
            top += HEADING_HEIGHT;
        }
        row.box = {top, height: !row.ordinal && weight(row) > mostWeight / 100 ? QUEUE_HEIGHT : ROW_HEIGHT, isNamed: true};
        top += row.box.height + ROW_GAP;
    }
    return top;
}

export class Timeline {
    marks = [];    // [{start_ns, duration_ns}], in the map
    band = null;   // the one of them that runs through the rows
    picked = null; // {row, index}: the slice under the pointer or the keyboard
    isDue = false;
    isWholeDue = true;

    constructor(model) {
        this.colored = model.timeline.colored;
        this.rows = [...model.timeline.rows].sort(compareRows);
        const all = this.rows.flatMap(row => [row.slices, row.cells]).filter(series => series.count);
        const extent = [Math.min(...all.map(series => series.starts[0])),
                        Math.max(...all.map(series => series.ends.at(-1)))];
        this.mapRow = this.rows.reduce((best, row) => weight(row) > weight(best) ? row : best);
        this.height = layOut(this.rows, weight(this.mapRow), model.processes.length > 1);
        this.whole = new Viewport(...extent);
        this.view = new Viewport(...extent, () => this.redraw());
        this.highlight([]);
    }

    // Dims the work that none of `names` took part in. With no names, nothing is dimmed.
    highlight(names) {
        const verdicts = new Map();
        const isDimmed = name => {
            if (!verdicts.has(name))
                verdicts.set(name, !names.some(wanted => ` + ${name} + `.includes(` + ${wanted} + `)));
            return verdicts.get(name);
        };
        for (const row of this.rows) {
            const dims = row.kind === "group" && names.length > 0;
            row.otherTone = dims ? "accent" : "other";
            row.slices.setTones(({name, color}) => dims && isDimmed(name) ? DIMMED : color);
            row.cells.setTones(color => dims && (color === NO_COLOR || isDimmed(this.colored[color])) ? DIMMED : color);
        }
        this.redrawAll();
    }

    // For a new size, theme or highlight.
    redrawAll() {
        this.isWholeDue = true;
        this.redraw();
    }

    redraw() {
        if (!this.isDue)
            requestAnimationFrame(() => this.draw());
        this.isDue = true;
    }

    draw() {
        this.isDue = false;
        const {view} = this, painter = new Painter(byId("rows"), this.height);
        for (const viewport of [view, this.whole]) {
            viewport.left = Math.min(GUTTER, Math.round(painter.width / 4));
            viewport.width = Math.max(painter.width - viewport.left, 1);
        }
        const {scrollTop, clientHeight} = byId("rows-frame");
        const visible = this.rows.filter(
            ({box}) => box.top + box.height > scrollTop && box.top - HEADING_HEIGHT < scrollTop + clientHeight);
        painter.clipped(view.left, 0, view.width, this.height, () => this.drawRows(painter, visible));
        for (const row of visible)
            this.drawTitle(painter, row);
        if (this.isWholeDue)
            this.drawWhole();
        this.isWholeDue = false;
        this.drawMap();
        const range = byId("range");
        range.textContent = formatDuration(view.span) +
            (view.from > view.first ? ` from ${formatPoint(view.from, view.span / 100, view.to)}` : "");
        Object.assign(range.dataset, {fromNs: view.from, toNs: view.to});
    }

    drawRows(painter, rows) {
        painter.grid(this.view);
        for (const row of rows)
            painter.row(row, row.box, this.view);
        if (this.band)
            painter.mark(this.view, this.band, this.height);
        if (!this.picked)
            return;
        const {row, index} = this.picked, work = workOf(row, index);
        this.drawOutline(painter, row, row.slices.starts[index], row.slices.ends[index]);
        const queueRow = work && this.rows.find(other => other.kind === "group" && other.queue === work.queue);
        if (queueRow)
            this.drawOutline(painter, queueRow, work.start, work.end);
    }

    drawOutline(painter, {box}, start, end) {
        const [left, right] = Painter.edges(this.view, start, end);
        if (left <= right)
            painter.outline("text", left, box.top, right - left, box.height);
    }

    drawTitle(painter, row) {
        const {top, height} = row.box;
        if (row.heading)
            painter.text("text", row.heading, 2, top - HEADING_HEIGHT / 2, painter.width, 600);
        const title = row.kind === "label" ? "labels" : row.title;
        const color = row === this.picked?.row ? "accent" : "quiet";
        if (!row.ordinal && row.depth <= 1)
            painter.text(color, title, 12, top + height / 2, this.view.left - 18);
    }

    // The whole run by its fullest queue, and under it where every slice is kept. It stays while the view moves.
    drawWhole() {
        const {whole, mapRow: row} = this, painter = new Painter(byId("whole"), MAP_HEIGHT + RULER_HEIGHT);
        painter.text("quiet", "whole run", 12, MAP_HEIGHT / 2, whole.left - 18);
        painter.clipped(whole.left, 0, whole.width, MAP_HEIGHT,
                        () => painter.row(row, {top: 0, height: MAP_HEIGHT}, whole));
        for (let i = 0; row.cells.count && i < row.exact.count; i++) {
            const [start, end] = Painter.edges(whole, row.exact.starts[i], row.exact.ends[i]);
            painter.box("accent", start, MAP_HEIGHT + 2, Math.max(end - start, 1), 3);
        }
    }

    // Over that, the part that is shown; and the ruler.
    drawMap() {
        const {view, whole} = this, painter = new Painter(byId("map"), MAP_HEIGHT + RULER_HEIGHT);
        const [left, right] = [whole.xOf(view.from), whole.xOf(view.to)];
        painter.box("card", whole.left, 0, left - whole.left, MAP_HEIGHT, 0.45);
        painter.box("card", right, 0, whole.right - right, MAP_HEIGHT, 0.45);
        for (const mark of this.marks)
            painter.mark(whole, mark, MAP_HEIGHT);
        painter.outline("text", left, 0.75, Math.max(right - left - 0.75, 0), MAP_HEIGHT - 1.5);
        painter.ruler(view, MAP_HEIGHT);
    }

    // What lies at a point of the canvas: {row, start, end, content}, with `index` if it is one slice. Or null.
    find(x, y) {
        const {view} = this, row = this.rows.find(({box}) => y >= box.top && y < box.top + box.height);
        if (!row || x < view.left)
            return null;
        const time = view.timeAt(x), pixelNs = view.span / view.width;
        const [from, to] = [time - COLUMN * pixelNs, time + COLUMN * pixelNs];
        const [part] = row.exact.within(time, time);
        const isExact = !row.cells.count || (row.exact.starts[part] <= from && to <= row.exact.ends[part]);
        const series = isExact ? row.slices : row.cells;
        const [first, last] = series.within(from, to);
        if (first >= last)
            return null;
        const index = Math.min(series.within(time, time)[0], last - 1);
        const [start, end] = [series.starts[index], series.ends[index]];
        if (!isExact)
            return {row, start, end, content: describeCell(row, this.colored, index)};
        if (last - first > 1 && end - start < WIDE * pixelNs)
            return {row, start: from, end: to, content: describeCrowd(row, this.colored, from, to)};
        return this.sliceAt(row, index);
    }

    // Shows up to `span` around the time nearest to `time` at which every slice is kept.
    showExactNear(time, span) {
        const {starts, ends} = this.mapRow.exact;
        const distances = starts.map((start, i) => Math.max(start - time, time - ends[i]));
        const part = distances.indexOf(Math.min(...distances));
        const [start, end] = part < 0 ? [this.view.first, this.view.last] : [starts[part], ends[part]];
        const shown = Math.min(span, end - start);
        this.view.show(Math.min(Math.max(time - shown / 2, start), end - shown), shown);
    }

    sliceAt(row, index) {
        const {starts, ends} = row.slices;
        return {row, index, start: starts[index], end: ends[index], content: describeSlice(row, index)};
    }

    pick(found) {
        const picked = found && "index" in found ? found : null;
        if (picked?.row !== this.picked?.row || picked?.index !== this.picked?.index)
            this.redraw();
        this.picked = picked;
    }
}
