// Brings the timeline into sight without moving the page. If its place is off the screen, it docks to the window's
// top or bottom, until the user closes it or scrolls to that place.
import {byId} from "../dom.js";

const LEAST_ROOM = 320, WIDE_HEIGHT = 380, NARROW_SHARE = 0.66, NARROW_WIDTH = 700, CLEARANCE = 12;

let pointerY = 0;

export const isDocked = () => "dock" in byId("timeline").dataset;

// Whether some of the rows can be seen.
export function isInSight() {
    const {top, bottom} = byId("rows-frame").getBoundingClientRect();
    return bottom > 0 && top < innerHeight;
}

// Whether the timeline's own place shows its controls and `height` pixels in all, or fills most of the window.
function isHomeInSight(height) {
    const {top} = byId("timeline").getBoundingClientRect();
    return top >= -CLEARANCE && top + Math.min(height, 0.75 * innerHeight) <= innerHeight;
}

export function undock() {
    delete byId("timeline").dataset.dock;
    byId("timeline").style.height = "";
}

// The edge for the dock, and the room there. It leaves the element that was clicked uncovered, if it can from the side
// that the timeline is on. Where the window is too small for that, it leaves the pointer uncovered.
function chooseEdge({top, bottom}, isHomeAbove) {
    const y = Math.min(Math.max(pointerY, top), bottom);
    const beside = [["bottom", innerHeight - bottom], ["top", top]];
    return (isHomeAbove ? beside.reverse() : beside).find(([, room]) => room >= LEAST_ROOM) ??
        [y > innerHeight / 2 ? "top" : "bottom", innerHeight / 2];
}

export function bringIntoSight(opener = null) {
    const home = byId("timeline"), {top, height} = home.getBoundingClientRect();
    if (isDocked() || isHomeInSight(byId("picked").getBoundingClientRect().bottom - top))
        return;
    const [edge, room] = chooseEdge(opener?.getBoundingClientRect() ?? {top: 0, bottom: 0}, top < 0);
    const wanted = innerWidth > NARROW_WIDTH ? Math.min(WIDE_HEIGHT, height) : NARROW_SHARE * innerHeight;
    home.style.height = `${height}px`;
    document.documentElement.style.setProperty("--dock-height", `min(${Math.min(room - CLEARANCE, wanted)}px, 80vh)`);
    home.dataset.dock = edge;
}

// Runs `change`, which may alter the timeline's height, and keeps `target` where it is in the window.
export function keepingStill(target, change) {
    const {top} = target.getBoundingClientRect();
    change();
    scrollBy(0, target.getBoundingClientRect().top - top);
}

export function connectDock() {
    addEventListener("pointerdown", event => pointerY = event.clientY, {capture: true});
    addEventListener("scroll", () => {
        if (isDocked() && isHomeInSight(Math.min(byId("timeline").offsetHeight, innerHeight / 2)))
            undock();
    });
    byId("undock").addEventListener("click", undock);
}
