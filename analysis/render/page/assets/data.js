// Reads the streams that page.h describes, and answers questions about a row of the timeline.

// A slice is drawn in a tone: one of the colours, none, or dimmed.
export const COLORS = 10;
export const NO_COLOR = COLORS;
export const DIMMED = COLORS + 1;
export const TONES = COLORS + 2;

export const OUTSIDE_NAME = "(outside the sample)"; // TIMELINE_OUTSIDE_NAME
const FACTS = 7;
const BLOCK = 64; // slices between two running totals

async function inflate(base64) {
    const text = atob(base64);
    const bytes = new Uint8Array(text.length);
    for (let i = 0; i < text.length; i++)
        bytes[i] = text.charCodeAt(i);
    const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
    return new Uint8Array(await new Response(stream).arrayBuffer());
}

export const unzigzag = packed => packed % 2 ? -(packed + 1) / 2 : packed / 2;
const utf8 = new TextDecoder("utf-8", {ignoreBOM: true});

class Reader {
    constructor(bytes) {
        this.bytes = bytes;
        this.at = 0;
    }

    number() {
        let value = 0;
        for (let weight = 1; ; weight *= 128) {
            const byte = this.bytes[this.at++];
            value += (byte & 127) * weight;
            if (!(byte & 128))
                return value;
        }
    }

    numbers(count) {
        const values = new Float64Array(count);
        for (let i = 0; i < count; i++)
            values[i] = this.number();
        return values;
    }

    text() {
        const length = this.number();
        return utf8.decode(this.bytes.subarray(this.at, this.at += length));
    }
}

// The place of the first item for which `isPast` is true, as it must be for all that follow; or the list's length.
export function firstPlaceWhere(sorted, isPast) {
    let low = 0;
    for (let high = sorted.length; low < high;) {
        const middle = (low + high) >>> 1;
        if (isPast(sorted[middle]))
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

// Intervals in order, none overlapping.
export class Intervals {
    starts = [];
    ends = [];

    get count() {
        return this.starts.length;
    }

    // The places of those that touch the time from `from` to `to`: the first, and the one after the last.
    within(from, to) {
        return [firstPlaceWhere(this.ends, end => end >= from), firstPlaceWhere(this.starts, start => start >= to)];
    }

    // One of them, as the timeline picks and describes it. `row` is the one that holds these.
    at(row, index) {
        return {row, series: this, index, start: this.starts[index], end: this.ends[index]};
    }

    overlap(i, from, to) {
        return Math.max(0, Math.min(this.ends[i], to) - Math.max(this.starts[i], from));
    }
}

// Exact slices. Running totals make the time of each tone in any interval exact and quick.
class Slices extends Intervals {
    subjects = [];

    // `toneOf` takes a subject.
    setTones(toneOf) {
        this.tones = new Uint8Array(this.count);
        this.totals = new Float64Array((Math.floor(this.count / BLOCK) + 1) * TONES);
        const running = new Float64Array(TONES);
        for (let i = 0; i < this.count; i++) {
            this.tones[i] = toneOf(this.subjects[i]);
            running[this.tones[i]] += this.ends[i] - this.starts[i];
            if ((i + 1) % BLOCK === 0)
                this.totals.set(running, (i + 1) / BLOCK * TONES);
        }
    }

    addBusy(busy, first, last, from, to) {
        for (let i = first; i < last; i++) {
            const block = i / BLOCK, lastBlock = Math.floor((last - 1) / BLOCK);
            if (i > first && i % BLOCK === 0 && block < lastBlock) {
                for (let tone = 0; tone < TONES; tone++)
                    busy[tone] += this.totals[lastBlock * TONES + tone] - this.totals[block * TONES + tone];
                i = lastBlock * BLOCK;
            }
            busy[this.tones[i]] += this.overlap(i, from, to);
        }
    }
}

// Merged slices. Only a whole cell's figures are measurements; for drawing, its time is spread evenly over it.
class Cells extends Intervals {
    sliceCounts = [];
    busy = [];

    // `toneOf` takes a colour.
    setTones(toneOf) {
        this.tones = Array.from({length: COLORS + 1}, (_, color) => toneOf(color));
    }

    addBusy(busy, first, last, from, to) {
        for (let i = first; i < last; i++) {
            const share = this.overlap(i, from, to) / (this.ends[i] - this.starts[i] || 1);
            for (let color = 0; color <= COLORS; color++)
                busy[this.tones[color]] += this.busy[i][color] * share;
        }
    }
}

function readOverview(reader, rows) {
    for (const {cells} of rows) {
        for (let left = reader.number(), end = 0; left > 0; left--) {
            cells.starts.push(end += unzigzag(reader.number()));
            cells.ends.push(end += reader.number());
            cells.sliceCounts.push(reader.number());
            cells.busy.push(reader.numbers(COLORS + 1));
        }
    }
}

function readSubject(reader, names) {
    const subject = {row: reader.number(), color: reader.number(), facts: [], name: "", duration: 0};
    for (let i = 0; i < FACTS; i++)
        subject.facts.push(reader.number());
    subject.name = names[(reader.number() || names.push(reader.text())) - 1];
    return subject;
}

// A row's `exact` intervals are those in which it has every slice. Segments that follow each other make one.
function readSegment(reader, rows, progress) {
    const number = reader.number(), count = reader.number();
    if (number !== progress.next)
        progress.open.clear();
    progress.next = number + 1;
    const [places, gaps, durations] = [reader.numbers(count), reader.numbers(count), reader.numbers(count)];
    const subjects = [], names = [], ends = new Float64Array(rows.length);
    for (let i = 0; i < count; i++) {
        const subject = subjects[(places[i] || subjects.push(readSubject(reader, names))) - 1];
        const {slices, exact} = rows[subject.row];
        const start = ends[subject.row] + unzigzag(gaps[i]);
        subject.duration += unzigzag(durations[i]);
        ends[subject.row] = start + subject.duration;
        slices.starts.push(start);
        slices.ends.push(start + subject.duration);
        slices.subjects.push(subject);
        if (!progress.open.has(subject.row)) {
            progress.open.add(subject.row);
            exact.starts.push(start);
        }
        exact.ends[exact.count - 1] = start + subject.duration;
    }
}

// Returns the model: the JSON report, with `words`, `rows`, `inside` and `timeline`. Each of the timeline's rows gains
// `slices`, `cells` and `exact`.
export async function readModel(text) {
    const streams = await Promise.all(text.trim().split("\n").map(line => line && inflate(line)));
    const [modelBytes, overview, ...segments] = streams;
    const model = JSON.parse(utf8.decode(modelBytes));
    const {rows} = model.timeline;
    for (const row of rows)
        Object.assign(row, {slices: new Slices(), cells: new Cells(), exact: new Intervals()});
    model.timeline.isMerged = Boolean(overview);
    if (overview)
        readOverview(new Reader(overview), rows);
    const progress = {next: 0, open: new Set()};
    for (const segment of segments)
        readSegment(new Reader(segment), rows, progress);
    return model;
}

// The theme's variable for one of a row's tones.
export function toneName(row, tone) {
    if (tone < COLORS)
        return `color-${tone}`;
    return tone === DIMMED ? "dimmed" : row.kind === "group" ? row.otherTone : row.kind;
}
