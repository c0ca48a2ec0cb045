// The part of the run that is shown, and where its times fall on the canvas.

const LEAST_SPAN_NS = 100;

export class Viewport {
    left = 0;
    width = 1;

    constructor(firstNs, lastNs, onChange = () => {}) {
        const margin = Math.max((lastNs - firstNs) / 200, LEAST_SPAN_NS);
        this.from = this.first = firstNs - margin;
        this.to = this.last = lastNs + margin;
        this.onChange = onChange;
    }

    get span() {
        return this.to - this.from;
    }

    get right() {
        return this.left + this.width;
    }

    xOf(ns) {
        return this.left + (ns - this.from) / this.span * this.width;
    }

    timeAt(x) {
        return this.from + (x - this.left) / this.width * this.span;
    }

    // Stays within the run.
    show(from, span) {
        const fitted = Math.min(Math.max(span, LEAST_SPAN_NS), this.last - this.first);
        this.from = Math.min(Math.max(from + (span - fitted) / 2, this.first), this.last - fitted);
        this.to = this.from + fitted;
        this.onChange();
    }

    showAll() {
        this.show(this.first, this.last - this.first);
    }

    // Shows an interval in the middle, with `room` times its length on each side.
    showAround(start, end, room) {
        this.show(start - (end - start) * room, (end - start) * (1 + 2 * room));
    }

    centerOn(ns) {
        this.show(ns - this.span / 2, this.span);
    }

    pan(share) {
        this.show(this.from + this.span * share, this.span);
    }

    // The time `anchor` stays where it is.
    zoom(factor, anchor = this.from + this.span / 2) {
        const span = Math.max(this.span / factor, LEAST_SPAN_NS);
        this.show(anchor - (anchor - this.from) * span / this.span, span);
    }

    // Round times about `pixels` apart.
    ticks(pixels) {
        const least = Math.max(this.span / this.width * pixels, 1);
        const power = 10 ** Math.floor(Math.log10(least));
        const step = power * [1, 2, 5, 10].find(multiple => multiple * power >= least);
        const times = [];
        for (let tick = Math.ceil(this.from / step); tick * step <= this.to && times.length < this.width; tick++)
            times.push(tick * step);
        return {step, times};
    }
}
