// Draws the timeline. The work grows with the canvas's width, and not with the number of slices.
import {DIMMED, TONES, toneName} from "../data.js";
import {formatDuration, formatPoint} from "../format.js";

export const COLUMN = 2; // pixels in which crowded slices are summed
export const WIDE = 3;   // pixels from which a slice is drawn by itself
export const RULER_HEIGHT = 26;
const HATCHED = 6, NAMED = 28; // pixels from which a cell is hatched, and a slice shows its name
const FLAG_HEIGHT = 4, FONT = "11px Inter, system-ui, sans-serif";

const tickSpacing = view => view.width < 500 ? 80 : 120;

export class Painter {
    // Clears the canvas, and gives it a size. `density` is its own pixels for each of those.
    constructor(canvas, {width, density}, height) {
        const size = {width: Math.round(width * density), height: Math.round(height * density)};
        if (canvas.width !== size.width || canvas.height !== size.height) {
            canvas.style.height = `${height}px`;
            Object.assign(canvas, size);
        }
        Object.assign(this, {width, height, style: getComputedStyle(canvas), colors: new Map()});
        this.context = canvas.getContext("2d");
        this.context.setTransform(density, 0, 0, density, 0, 0);
        this.context.clearRect(0, 0, width, height);
        this.context.textBaseline = "middle";
    }

    color(name) {
        if (!this.colors.has(name))
            this.colors.set(name, this.style.getPropertyValue(`--${name}`));
        return this.colors.get(name);
    }

    box(color, x, y, width, height, alpha = 1) {
        this.context.fillStyle = this.color(color);
        this.context.globalAlpha = alpha;
        this.context.fillRect(x, y, width, height);
        this.context.globalAlpha = 1;
    }

    outline(color, x, y, width, height) {
        this.context.strokeStyle = this.color(color);
        this.context.lineWidth = 1.5;
        this.context.strokeRect(x, y, width, height);
    }

    // Cut to `room` pixels.
    text(color, text, x, y, room, weight = 400) {
        const {context} = this;
        context.font = `${weight} ${FONT}`;
        context.fillStyle = this.color(color);
        let shown = text.slice(0, room);
        for (let length = shown.length, width; length > 0 && (width = context.measureText(shown).width) > room;) {
            length = Math.min(length - 1, Math.floor(length * room / width));
            shown = `${text.slice(0, length)}…`;
        }
        context.fillText(shown, x, y + 0.5);
    }

    // In the gutter, left of `box`.
    title(color, text, box, view) {
        const indent = view.left / 16;
        this.text(color, text, indent, box.top + box.height / 2, view.left - indent - 6);
    }

    clipped(x, y, width, height, draw) {
        this.context.save();
        this.context.beginPath();
        this.context.rect(x, y, width, height);
        this.context.clip();
        draw();
        this.context.restore();
    }

    hatch(color, x, y, width, height) {
        const {context} = this;
        this.clipped(x, y, width, height, () => {
            context.strokeStyle = this.color(color);
            context.lineWidth = 1.5;
            context.beginPath();
            for (let foot = Math.floor((x - height) / 7) * 7; foot < x + width; foot += 7) {
                context.moveTo(foot, y + height);
                context.lineTo(foot + height, y);
            }
            context.stroke();
        });
    }

    // Left and right edges, kept near the canvas since it loses precision far outside.
    static edges(view, start, end) {
        return [Math.max(view.xOf(start), view.left - 2), Math.min(view.xOf(end), view.right + 2)];
    }

    // On a queue the tones are stacked to the busy share. On other rows the share is the strength of one tone.
    stack(row, box, x, width, shares) {
        const total = shares.reduce((sum, share) => sum + share);
        if (row.kind !== "group") {
            this.box(row.kind, x, box.top, width, box.height, 0.35 + 0.65 * Math.min(total, 1));
            return;
        }
        const scale = total ? Math.max(box.height, 1.5 / total) : 0;
        let y = box.top + box.height;
        shares.forEach((share, tone) => {
            if (share > 0)
                this.box(toneName(row, tone), x, y -= share * scale, width, share * scale);
        });
    }

    slice(row, box, view, index) {
        const {starts, ends, tones, subjects} = row.slices;
        const [left, right] = Painter.edges(view, starts[index], ends[index]);
        const tone = toneName(row, tones[index]);
        this.box(tone, left, box.top, right - left - (right - left > 2 * WIDE ? 1 : 0.4), box.height);
        if (right - left >= NAMED && box.isNamed)
            this.text(tone === "dimmed" ? "quiet" : "on-slice", subjects[index].name, Math.max(left, view.left) + 4,
                      box.top + box.height / 2, right - left - 9);
    }

    cell(row, box, view, index) {
        const {starts, ends} = row.cells;
        const [left, right] = Painter.edges(view, starts[index], ends[index]);
        const busy = new Float64Array(TONES);
        row.cells.addBusy(busy, index, index + 1, starts[index], ends[index]);
        this.stack(row, box, left, right - left, busy.map(ns => ns / (ends[index] - starts[index])));
        if (right - left >= HATCHED)
            this.hatch("card", left, box.top, right - left, box.height);
    }

    // Draws a row's slices or its cells between two x. Wide ones go over the columns that hold the narrow ones. Over
    // both goes a flag wherever a column has some of a picked kernel, however little.
    series(row, series, box, view, left, right) {
        const isWide = index => view.xOf(series.ends[index]) - view.xOf(series.starts[index]) >= WIDE;
        const busy = new Float64Array(TONES), wide = new Set(), flags = [];
        for (let x = left; x < right; x += COLUMN) {
            const from = view.timeAt(x), to = view.timeAt(x + COLUMN);
            let [first, last] = series.within(from, to);
            if (first < last && isWide(first))
                wide.add(first++);
            if (first < last && isWide(last - 1))
                wide.add(--last);
            if (first >= last)
                continue;
            series.addBusy(busy.fill(0), first, last, from, to);
            this.stack(row, box, x, COLUMN, busy.map(ns => ns / (to - from)));
            if (row.isFlagged)
                flags.push([x, busy.findIndex((ns, tone) => ns > 0 && tone !== DIMMED)]);
        }
        for (const index of wide)
            this[series === row.slices ? "slice" : "cell"](row, box, view, index);
        for (const [x, tone] of flags.filter(([, each]) => each >= 0)) {
            this.box(toneName(row, tone), x, box.top, COLUMN, box.height, 0.45);
            this.box(toneName(row, tone), x, box.top, COLUMN, FLAG_HEIGHT);
        }
    }

    // `box` is {top, height, isNamed}.
    row(row, box, view) {
        if (!row.cells.count) {
            this.series(row, row.slices, box, view, view.left, view.right);
            return;
        }
        this.series(row, row.cells, box, view, view.left, view.right);
        for (let [i, last] = row.exact.within(view.from, view.to); i < last; i++) {
            const [left, right] = Painter.edges(view, row.exact.starts[i], row.exact.ends[i]);
            if (right - left >= HATCHED)
                this.clipped(left, box.top, right - left, box.height, () => {
                    this.box("well", left, box.top, right - left, box.height);
                    this.series(row, row.slices, box, view, left, right);
                });
        }
    }

    ruler(view, top) {
        const {step, times} = view.ticks(tickSpacing(view));
        for (const time of times) {
            const x = Math.round(view.xOf(time));
            this.box("line", x, top + 8, 1, RULER_HEIGHT - 8);
            if (x + tickSpacing(view) / 2 < view.right)
                this.text("quiet", formatPoint(time, step, view.to), x + 5, top + 16, view.right - x - 5);
        }
    }

    grid(view) {
        for (const time of view.ticks(tickSpacing(view)).times)
            this.box("line", Math.round(view.xOf(time)), 0, 1, this.height);
    }

    // A pause that has room for it gets its length as a label, along it or across it.
    pauses(view, height, isNamed) {
        for (const [start, end] of view.axis.pausesIn(view.from, view.to)) {
            const [left, right] = Painter.edges(view, start, end), width = right - left;
            this.box("card", left, 0, width, height, 0.7);
            this.hatch("line", left, 0, width, height);
            for (const x of [left, right - 1])
                this.box("quiet", x, 0, 1, height, 0.5);
            if (!isNamed || width < 14)
                continue;
            const words = ["paused", formatDuration(end - start)], lines = width < 56 ? [words.join(" ")] : words;
            const {context} = this;
            context.save();
            context.translate(left + width / 2, Math.min(height / 2, 60));
            context.rotate(lines.length > 1 ? 0 : -Math.PI / 2);
            context.textAlign = "center";
            lines.forEach((line, i) => this.text("text", line, 0, 14 * i - 7 * (lines.length - 1), 120, 600));
            context.restore();
        }
    }

    mark(view, {start_ns, duration_ns}, height) {
        const [left, right] = Painter.edges(view, start_ns, start_ns + duration_ns);
        if (right < left)
            return;
        this.box("mark", left, 0, right - left, height, 0.13);
        this.box("mark", left - 0.5, 0, 1, height);
        this.box("mark", right - 0.5, 0, 1, height);
    }
}
