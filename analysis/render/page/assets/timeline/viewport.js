// The part of the run that is shown, and where its times fall on the canvas. `from` and `to` are times. `low` and
// `span` are in the axis's places, which differ from times only once there is a pause.

const LEAST_SPAN = 100;

export class Viewport {
    left = 0;
    width = 1;
    onChange = () => {};

    constructor(axis) {
        const margin = Math.max((axis.last - axis.first) / 200, LEAST_SPAN);
        Object.assign(this, {axis, first: axis.first - margin, wholeSpan: axis.last - axis.first + 2 * margin});
        this.showAll();
    }

    get right() {
        return this.left + this.width;
    }

    get isWhole() {
        return this.span >= this.wholeSpan;
    }

    get middleNs() {
        return this.timeAt(this.left + this.width / 2);
    }

    xOf(ns) {
        return this.left + (this.axis.placeOf(ns) - this.low) / this.span * this.width;
    }

    placeAt(x) {
        return this.low + (x - this.left) / this.width * this.span;
    }

    timeAt(x) {
        return this.axis.timeOf(this.placeAt(x));
    }

    // Puts `place` at `share` of the width, as far as that stays within the run.
    show(place, share, span) {
        this.span = Math.min(Math.max(span, LEAST_SPAN), this.wholeSpan);
        this.low = Math.min(Math.max(place - share * this.span, this.first), this.first + this.wholeSpan - this.span);
        this.from = this.axis.timeOf(this.low);
        this.to = this.axis.timeOf(this.low + this.span);
        this.onChange();
    }

    showAll() {
        this.show(this.first, 0, this.wholeSpan);
    }

    // Shows an interval in the middle, with `room` times its length on each side.
    showAround(start, end, room) {
        const [low, high] = [this.axis.placeOf(start), this.axis.placeOf(end)];
        this.show((low + high) / 2, 0.5, (high - low) * (1 + 2 * room));
    }

    centerOn(ns) {
        this.show(this.axis.placeOf(ns), 0.5, this.span);
    }

    hold(place, x, span = this.span) {
        this.show(place, (x - this.left) / this.width, span);
    }

    pan(share) {
        this.show(this.low, -share, this.span);
    }

    // What is at `x` stays there.
    zoom(factor, x = this.left + this.width / 2) {
        this.hold(this.placeAt(x), x, this.span / factor);
    }

    // Round times outside the pauses, at least `pixels` apart.
    ticks(pixels) {
        const least = Math.max(this.span / this.width * pixels, 1);
        const power = 10 ** Math.floor(Math.log10(least));
        const step = power * [1, 2, 5, 10].find(multiple => multiple * power >= least);
        const times = [], edges = [this.from, ...this.axis.pausesIn(this.from, this.to).flat(), this.to];
        for (let i = 0; i < edges.length; i += 2)
            for (let tick = 0; tick < this.width / pixels + 1; tick++) {
                const time = (Math.ceil(edges[i] / step) + tick) * step;
                if (time <= edges[i + 1] && (!times.length || this.xOf(time) - this.xOf(times.at(-1)) > pixels - 1))
                    times.push(time);
            }
        return {step, times};
    }
}
