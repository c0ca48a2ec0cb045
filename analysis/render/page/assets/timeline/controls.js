// Moves the timeline by pointer, wheel, keyboard and buttons, and shows the tip.
import {byId} from "../dom.js";

const ZOOM_STEP = 2, PAN_STEP = 0.15, TIP_OFFSET = 14, WHEEL_PIXELS = [1, 30, 600];

// `x` and `y` are in the window.
function showTip(timeline, found, x, y) {
    const tip = byId("tip");
    timeline.pick(found);
    tip.hidden = !found;
    if (!found)
        return;
    tip.replaceChildren(...found.content);
    tip.style.left = "0";
    const {width, height} = tip.getBoundingClientRect(), {clientWidth, clientHeight} = document.documentElement;
    const place = (at, size, room) =>
        Math.max(0, at + TIP_OFFSET + size < room ? at + TIP_OFFSET : at - TIP_OFFSET - size);
    tip.style.left = `${place(x, width, clientWidth)}px`;
    tip.style.top = `${place(y, height, clientHeight)}px`;
}

function onDrag(canvas, move, hover = () => {}) {
    canvas.addEventListener("pointerdown", event => {
        if (event.button !== 0)
            return;
        canvas.setPointerCapture(event.pointerId);
        move(event.offsetX, true);
    });
    canvas.addEventListener("pointermove",
                            event => canvas.hasPointerCapture(event.pointerId) ? move(event.offsetX) : hover(event));
}

function connectPointer(timeline) {
    const {view} = timeline, canvas = byId("rows");
    let heldNs = 0;
    onDrag(byId("map"), x => view.centerOn(timeline.whole.timeAt(x)));
    onDrag(canvas, (x, isPress) => {
        heldNs = isPress ? view.timeAt(x) : heldNs;
        view.pan((heldNs - view.timeAt(x)) / view.span);
        showTip(timeline, null);
    }, event => showTip(timeline, timeline.find(event.offsetX, event.offsetY), event.clientX, event.clientY));
    for (const type of ["pointerleave", "blur"])
        canvas.addEventListener(type, () => showTip(timeline, null));
    canvas.addEventListener("dblclick", event => {
        const found = timeline.find(event.offsetX, event.offsetY);
        if (found)
            view.showAround(found.start, found.end, 1);
    });
    // A plain wheel scrolls the page, until the timeline has been clicked.
    canvas.addEventListener("wheel", event => {
        const [sideways, down] = [event.deltaX, event.deltaY].map(delta => delta * WHEEL_PIXELS[event.deltaMode]);
        if (Math.abs(sideways) > Math.abs(down))
            view.pan(sideways / view.width);
        else if (event.ctrlKey || event.metaKey || document.activeElement === canvas)
            view.zoom(ZOOM_STEP ** (-down / 150), view.timeAt(Math.max(event.offsetX, view.left)));
        else
            return;
        event.preventDefault();
        showTip(timeline, null);
    }, {passive: false});
}

// Moves the keyboard's pick by rows or by slices. The first press picks what is in the middle of the fullest queue.
function movePick(timeline, rowSteps, sliceSteps) {
    const {view, picked} = timeline, rows = timeline.rows.filter(row => row.slices.count);
    const clamp = (place, count) => Math.min(Math.max(place, 0), count - 1);
    const row = picked ? rows[clamp(rows.indexOf(picked.row) + rowSteps, rows.length)]
                       : rows.find(other => other === timeline.mapRow) ?? rows[0];
    const time = picked?.start ?? view.from + view.span / 2;
    const index = row === picked?.row ? picked.index + sliceSteps : row.slices.within(time, time)[0];
    const found = timeline.sliceAt(row, clamp(index, row.slices.count));
    if (found.end < view.from || found.start > view.to)
        view.centerOn(found.start);
    const frame = byId("rows-frame"), {top, height} = row.box;
    frame.scrollTop = Math.max(Math.min(frame.scrollTop, top - height), top + height - frame.clientHeight);
    const canvas = byId("rows").getBoundingClientRect();
    showTip(timeline, found, canvas.left + Math.max(view.xOf(found.start), view.left), canvas.top + top + height);
}

function connectKeys(timeline, onClear) {
    const {view} = timeline;
    const zoomToPick = () => {
        if (timeline.picked)
            view.showAround(timeline.picked.start, timeline.picked.end, 1);
        movePick(timeline, 0, 0);
    };
    const moves = [
        [["arrowleft", "a"], () => view.pan(-PAN_STEP)],
        [["arrowright", "d"], () => view.pan(PAN_STEP)],
        [["+", "=", "w"], () => view.zoom(ZOOM_STEP)],
        [["-", "s"], () => view.zoom(1 / ZOOM_STEP)],
        [["0", "home"], () => view.showAll()],
        [["escape"], onClear],
    ];
    const picks = [
        [["arrowup"], () => movePick(timeline, -1, 0)],
        [["arrowdown"], () => movePick(timeline, 1, 0)],
        [[","], () => movePick(timeline, 0, -1)],
        [["."], () => movePick(timeline, 0, 1)],
        [["enter"], zoomToPick],
    ];
    byId("rows").addEventListener("keydown", event => {
        const binding = [...moves, ...picks].find(([keys]) => keys.includes(event.key.toLowerCase()));
        if (!binding || event.ctrlKey || event.metaKey || event.altKey)
            return;
        event.preventDefault();
        if (moves.includes(binding))
            showTip(timeline, null);
        binding[1]();
    });
}

// `onClear` is called when the user asks for no marks and no highlight.
export function connectControls(timeline, steps, onClear) {
    const {view} = timeline;
    connectPointer(timeline);
    connectKeys(timeline, onClear);
    byId("zoom-in").addEventListener("click", () => view.zoom(ZOOM_STEP));
    byId("zoom-out").addEventListener("click", () => view.zoom(1 / ZOOM_STEP));
    byId("zoom-all").addEventListener("click", () => {
        onClear();
        view.showAll();
    });
    byId("zoom-steps").hidden = !steps;
    byId("zoom-steps").addEventListener("click", () => {
        timeline.showExactNear((steps.start_ns + steps.end_ns) / 2, 2 * steps.median_ns);
    });
    byId("zoom-exact").hidden = !timeline.mapRow.cells.count;
    byId("zoom-exact").addEventListener("click", () => timeline.showExactNear(view.from + view.span / 2, view.span));
    byId("rows-frame").addEventListener("scroll", () => timeline.redraw());
    new ResizeObserver(() => timeline.redrawAll()).observe(byId("timeline"));
}
