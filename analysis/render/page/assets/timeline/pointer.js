// Moves the timeline by mouse, wheel and fingers, picks slices, and shows the tip.
import {byId} from "../dom.js";
import {describe} from "./describe.js";

export const ZOOM_STEP = 2;
const TIP_OFFSET = 14, WHEEL_PIXELS = [1, 30, 600];
const MOUSE_REACH = 4, FINGER_REACH = 12; // pixels within which a press hits a slice, and is not yet a drag

const reachOf = event => event.pointerType === "touch" ? FINGER_REACH : MOUSE_REACH;

function pointIn(canvas, {clientX, clientY}) {
    const {left, top} = canvas.getBoundingClientRect();
    return [clientX - left, clientY - top];
}

export function showTip(timeline, found, event) {
    const tip = byId("tip");
    timeline.hover(found);
    tip.hidden = !found;
    if (!found)
        return;
    tip.replaceChildren(...describe(found, timeline.colored));
    tip.style.left = "0";
    const {width, height} = tip.getBoundingClientRect(), {clientWidth, clientHeight} = document.documentElement;
    const place = (at, size, room) =>
        Math.max(0, at + TIP_OFFSET + size < room ? at + TIP_OFFSET : at - TIP_OFFSET - size);
    tip.style.left = `${place(event.clientX, width, clientWidth)}px`;
    tip.style.top = `${place(event.clientY, height, clientHeight)}px`;
}

// Calls `onDrag` with the one or two pointers that are down, each {x, place}: where it is, and the place in `view` that
// it took hold of. A finger that moves up or down is the browser's, which scrolls with it and cancels it here.
function followGestures(canvas, view, onDrag, onTap) {
    const pointers = new Map();
    let isDragging = false;
    const takeHold = () => pointers.forEach(pointer => pointer.place = view.placeAt(pointer.x));
    canvas.addEventListener("pointerdown", event => {
        if (event.button !== 0)
            return;
        if (event.pointerType !== "touch") // a finger is captured by itself
            canvas.setPointerCapture(event.pointerId);
        const [x] = pointIn(canvas, event);
        pointers.set(event.pointerId, {x, firstX: x});
        isDragging = pointers.size > 1;
        takeHold();
    });
    canvas.addEventListener("pointermove", event => {
        const pointer = pointers.get(event.pointerId);
        if (!pointer)
            return;
        [pointer.x] = pointIn(canvas, event);
        isDragging ||= Math.abs(pointer.x - pointer.firstX) > reachOf(event);
        if (isDragging)
            onDrag(...pointers.values());
    });
    for (const type of ["pointerup", "pointercancel"])
        canvas.addEventListener(type, event => {
            if (pointers.delete(event.pointerId) && !isDragging && type === "pointerup")
                onTap(event);
            takeHold();
        });
}

export function connectPointer(spotlight) {
    const {timeline, view} = spotlight, canvas = byId("rows"), map = byId("map");
    const move = change => {
        showTip(timeline, null);
        spotlight.move(change);
    };
    const centerOn = x => move(() => view.centerOn(timeline.map.whole.timeAt(x)));
    const pinch = (one, other) => view.hold(
        (one.place + other.place) / 2, (one.x + other.x) / 2,
        Math.abs(one.place - other.place) / Math.max(Math.abs(one.x - other.x), FINGER_REACH) * view.width);
    followGestures(map, view, ({x}) => centerOn(x), event => centerOn(pointIn(map, event)[0]));
    const drag = (one, other) => move(() => other ? pinch(one, other) : view.hold(one.place, one.x));
    followGestures(canvas, view, drag, event => {
        spotlight.select(timeline.findNearest(...pointIn(canvas, event), reachOf(event)));
        if (event.pointerType === "touch")
            byId("details").scrollIntoView({block: "nearest"});
    });
    canvas.addEventListener("pointermove", event => {
        if (!event.buttons)
            showTip(timeline, timeline.find(...pointIn(canvas, event)), event);
    });
    canvas.addEventListener("pointerleave", () => showTip(timeline, null));
    canvas.addEventListener("dblclick", event => {
        const found = timeline.find(...pointIn(canvas, event));
        if (found)
            spotlight.zoomTo(found);
        showTip(timeline, null);
    });
    // A plain wheel scrolls, until the timeline has been clicked.
    let isClicked = false;
    addEventListener("pointerdown", event => isClicked = event.target === canvas);
    canvas.addEventListener("wheel", event => {
        const [sideways, down] = [event.deltaX, event.deltaY].map(delta => delta * WHEEL_PIXELS[event.deltaMode]);
        if (Math.abs(sideways) > Math.abs(down))
            move(() => view.pan(sideways / view.width));
        else if (event.ctrlKey || event.metaKey || isClicked)
            move(() => view.zoom(ZOOM_STEP ** (-down / 150), Math.max(pointIn(canvas, event)[0], view.left)));
        else
            return;
        event.preventDefault();
    }, {passive: false});
}
