// Turns times into places on the timeline, and back. A nanosecond is one place long, but for the pauses: those are
// folded, so that an hour's pause between two short stretches leaves the room to the stretches.
import {firstPlaceWhere, Intervals} from "../data.js";

const PAUSE_SHARE = 0.1, ALL_PAUSES_SHARE = 0.4; // of the time outside pauses: the most that they take

// Follows straight lines between the points (inputs[i], outputs[i]), and a slope of 1 outside them.
function interpolate(inputs, outputs, value) {
    const next = firstPlaceWhere(inputs, input => input > value), last = Math.max(next - 1, 0);
    const slope = next > 0 && next < inputs.length
        ? (outputs[next] - outputs[last]) / (inputs[next] - inputs[last]) : 1;
    return outputs[last] + (value - inputs[last]) * slope;
}

export class Axis {
    pauses = new Intervals();

    // `pauses` is [{start_ns, duration_ns}]. None overlaps another.
    constructor(firstNs, lastNs, pauses) {
        const inside = pauses.filter(
            ({start_ns: start, duration_ns: duration}) => duration > 0 && start < lastNs && start + duration > firstNs);
        inside.sort((one, other) => one.start_ns - other.start_ns);
        this.pauses.starts = inside.map(pause => pause.start_ns);
        this.pauses.ends = inside.map(pause => pause.start_ns + pause.duration_ns);
        const activeNs = Math.max(lastNs - firstNs - this.pausedNs(firstNs, lastNs), 1);
        const longest = activeNs * Math.min(PAUSE_SHARE, ALL_PAUSES_SHARE / inside.length);
        this.times = [Math.min(firstNs, inside[0]?.start_ns ?? firstNs)];
        this.places = [...this.times];
        for (const {start_ns: start, duration_ns: duration} of inside) {
            const place = this.placeOf(start);
            this.times.push(start, start + duration);
            this.places.push(place, place + Math.min(duration, longest));
        }
        this.first = this.placeOf(firstNs);
        this.last = this.placeOf(lastNs);
    }

    placeOf(ns) {
        return interpolate(this.times, this.places, ns);
    }

    timeOf(place) {
        return interpolate(this.places, this.times, place);
    }

    // The pauses that touch an interval, each as [start, end].
    pausesIn(from, to) {
        const [first, last] = this.pauses.within(from, to);
        return this.pauses.starts.slice(first, last).map((start, i) => [start, this.pauses.ends[first + i]]);
    }

    pausedNs(from, to) {
        return this.pausesIn(from, to)
            .reduce((sum, [start, end]) => sum + Math.min(end, to) - Math.max(start, from), 0);
    }
}
