// The slices of one row of the table, on all queues and in order of time, with the mixed groups that it is part of.
import {firstPlaceWhere} from "../data.js";
import {holds} from "../patterns.js";
import {callsIn, isTimedAlone} from "./describe.js";

// Returns a quick test of whether a slice's name holds any of `names`.
export function holdsAny(names) {
    const verdicts = new Map();
    return name => verdicts.get(name) ?? verdicts.set(name, names.some(wanted => holds(name, wanted))).get(name);
}

export class Calls {
    list = []; // there may be millions, so each is one number, made of its row and its index there
    areSingle = true; // every slice is one call

    constructor(rows, name) {
        Object.assign(this, {rows, name});
        const isWanted = holdsAny([name]);
        rows.forEach(({kind, slices: {subjects}}, rowPlace) => {
            for (let index = 0; kind === "group" && index < subjects.length; index++)
                if (isWanted(subjects[index].name)) {
                    this.list.push(index * rows.length + rowPlace);
                    this.areSingle &&= callsIn(subjects[index]) === 1;
                }
        });
        this.list.sort((one, other) => this.startOf(one) - this.startOf(other));
    }

    get count() {
        return this.list.length;
    }

    startOf(entry) {
        return this.rows[entry % this.rows.length].slices.starts[Math.floor(entry / this.rows.length)];
    }

    at(place) {
        const entry = this.list[place], row = this.rows[entry % this.rows.length];
        return row.slices.at(row, Math.floor(entry / this.rows.length));
    }

    // The place of the first that starts at or after a time; `count` if none does.
    placeFrom(ns) {
        return firstPlaceWhere(this.list, entry => this.startOf(entry) >= ns);
    }

    // The place of a slice, or -1.
    placeOf(slice) {
        if (!slice || slice.series !== slice.row.slices)
            return -1;
        const entry = slice.index * this.rows.length + this.rows.indexOf(slice.row);
        return this.list.indexOf(entry, this.placeFrom(slice.start));
    }

    // The place of the longest call that was timed alone, as in the table; if none was, that of the longest group.
    findSlowest() {
        let best = {place: -1, isAlone: false, ns: -1};
        for (let place = 0; place < this.count; place++) {
            const {series, index, start, end} = this.at(place), isAlone = isTimedAlone(series.subjects[index]);
            if (isAlone === best.isAlone ? end - start > best.ns : isAlone)
                best = {place, isAlone, ns: end - start};
        }
        return best.place;
    }
}
