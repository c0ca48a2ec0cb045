// The timeline's keys. They work wherever the focus is, except in a field.
import {byId} from "../dom.js";
import {bringIntoSight, isInSight} from "./dock.js";
import {showTip, ZOOM_STEP} from "./pointer.js";

const PAN_STEP = 0.15;

// Moves the selection by rows or by slices. The first press takes what is in the middle of the fullest queue.
function moveSelection(spotlight, rowSteps, sliceSteps) {
    const {timeline, view} = spotlight, {selected} = timeline, rows = timeline.rows.filter(row => row.slices.count);
    const clamp = (place, count) => Math.min(Math.max(place, 0), count - 1);
    const row = selected ? rows[clamp(rows.indexOf(selected.row) + rowSteps, rows.length)]
                         : rows.find(other => other === timeline.fullestRow) ?? rows[0];
    const time = selected?.start ?? view.middleNs;
    const index = row.slices === selected?.series ? selected.index + sliceSteps : row.slices.within(time, time)[0];
    spotlight.select(row.slices.at(row, clamp(index, row.slices.count)));
    byId("rows").focus({preventScroll: true});
}

// Whether the page needs a key for something else: to type, to press a button, or to scroll.
function isTaken({key, target}, hasSubject) {
    if (target.closest("input, textarea, select"))
        return true;
    if (target === byId("rows") || key.length === 1 || key === "Escape")
        return false;
    if (!isInSight() || target.closest(key === "Enter" ? "button, a, summary, [tabindex]" : "[tabindex='0']"))
        return true;
    return !["ArrowLeft", "ArrowRight"].includes(key) && !hasSubject && !target.closest("#timeline");
}

export function connectKeys(spotlight) {
    const {timeline, view} = spotlight;
    const move = change => () => spotlight.move(change);
    const bindings = [
        [["arrowleft", "a"], move(() => view.pan(-PAN_STEP))],
        [["arrowright", "d"], move(() => view.pan(PAN_STEP))],
        [["+", "=", "w"], move(() => view.zoom(ZOOM_STEP))],
        [["-", "s"], move(() => view.zoom(1 / ZOOM_STEP))],
        [["0", "home"], () => spotlight.showAll()],
        [["n"], () => spotlight.step(1)],
        [["p"], () => spotlight.step(-1)],
        [["arrowup"], () => moveSelection(spotlight, -1, 0)],
        [["arrowdown"], () => moveSelection(spotlight, 1, 0)],
        [[","], () => moveSelection(spotlight, 0, -1)],
        [["."], () => moveSelection(spotlight, 0, 1)],
        [["enter"], () => timeline.selected ? spotlight.zoomTo(timeline.selected) : moveSelection(spotlight, 0, 0)],
        [["escape"], () => spotlight.clear()],
    ];
    document.addEventListener("keydown", event => {
        const [, action] = bindings.find(([keys]) => keys.includes(event.key?.toLowerCase())) ?? [];
        if (!action || event.ctrlKey || event.metaKey || event.altKey || isTaken(event, spotlight.hasSubject))
            return;
        showTip(timeline, null);
        action();
        if (event.key === "Escape")
            return;
        event.preventDefault();
        if (!isInSight())
            bringIntoSight();
    });
}
