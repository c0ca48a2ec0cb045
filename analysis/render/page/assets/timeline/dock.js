// Brings the timeline into sight without moving the page. If its place is off the screen, it docks to the window's
// edge that is farther from the pointer, until the user closes it or scrolls to that place.
import {byId} from "../dom.js";

const WIDE_HEIGHT = 380, NARROW_SHARE = 0.66, NARROW_WIDTH = 700, CLEARANCE = 12;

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

// It leaves `opener`, the element that was clicked, uncovered as far as there is room; and always the pointer.
export function bringIntoSight(opener = null) {
    const home = byId("timeline"), {top, height} = home.getBoundingClientRect();
    if (isDocked() || isHomeInSight(byId("picked").getBoundingClientRect().bottom - top))
        return;
    const box = opener?.getBoundingClientRect() ?? {top: 0, bottom: 0};
    const isAtTop = Math.min(Math.max(pointerY, box.top), box.bottom) > innerHeight / 2;
    const room = Math.max(isAtTop ? box.top : innerHeight - box.bottom, innerHeight / 2) - CLEARANCE;
    const wanted = innerWidth > NARROW_WIDTH ? Math.min(WIDE_HEIGHT, height) : NARROW_SHARE * innerHeight;
    home.style.height = `${height}px`;
    document.body.style.setProperty("--dock-height", `${Math.min(room, wanted)}px`);
    home.dataset.dock = isAtTop ? "top" : "bottom";
}

// Runs `change`, which may alter the timeline's height, and keeps `target` where it is in the window.
export function keepingStill(target, change) {
    const {top} = target.getBoundingClientRect();
    change();
    scrollBy(0, target.getBoundingClientRect().top - top);
}

export function connectDock() {
    addEventListener("pointerdown", event => pointerY = event.clientY, {capture: true});
    addEventListener("scroll", () => isDocked() && isHomeInSight(byId("timeline").offsetHeight) && undock());
    byId("undock").addEventListener("click", undock);
}
