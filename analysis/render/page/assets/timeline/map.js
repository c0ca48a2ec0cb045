// The map above the timeline: the whole run with a lane for each process, the part that is shown, and the ruler.
import {byId} from "../dom.js";
import {Painter, RULER_HEIGHT} from "./paint.js";

const LEAST_HEIGHT = 26, NAMED_LANE_HEIGHT = 13, NAMED_LANES = 6;

// The rows that stand for one process: its queues, or else its sessions, or else all it has. The fullest is drawn last.
function laneOf(rows) {
    const laps = rows.filter(row => row.kind === "group"), queues = laps.filter(row => !row.is_own);
    return [queues, laps, rows].find(list => list.length).sort((one, other) => one.lapCount - other.lapCount);
}

export class RunMap {
    // `whole` is a viewport that stays on the whole run.
    constructor(rows, whole) {
        const processes = [...new Set(rows.map(row => row.process))];
        this.lanes = processes.map(process => laneOf(rows.filter(row => row.process === process)));
        this.height = Math.max(LEAST_HEIGHT, NAMED_LANE_HEIGHT * Math.min(processes.length, NAMED_LANES));
        this.whole = whole;
    }

    // This layer stays while the view moves. A line under it says where every slice of `exactRow` is kept.
    drawWhole(surface, exactRow) {
        const {whole, lanes} = this, painter = new Painter(byId("whole"), surface, this.height + RULER_HEIGHT);
        const pitch = this.height / lanes.length, isNamed = lanes.length > 1 && lanes.length <= NAMED_LANES;
        lanes.forEach((rows, i) => {
            const box = {top: i * pitch, height: pitch - (isNamed ? 1 : 0)};
            painter.clipped(whole.left, 0, whole.width, this.height, () => {
                painter.box("well", whole.left, box.top, whole.width, box.height);
                for (const row of rows)
                    painter.row(row, box, whole);
            });
            if (isNamed)
                painter.title("quiet", `${rows[0].pid} ${rows[0].program}`, box, whole);
        });
        if (!isNamed)
            painter.title("quiet", lanes.length > 1 ? `${lanes.length} processes` : "whole run",
                          {top: 0, height: this.height}, whole);
        painter.pauses(whole, this.height, false);
        for (let i = 0; exactRow.cells.count && i < exactRow.exact.count; i++) {
            const [start, end] = Painter.edges(whole, exactRow.exact.starts[i], exactRow.exact.ends[i]);
            painter.box("accent", start, this.height + 2, Math.max(end - start, 1), 3);
        }
    }

    drawView(surface, view, marks) {
        const {whole, height} = this, painter = new Painter(byId("map"), surface, height + RULER_HEIGHT);
        const [left, right] = [whole.xOf(view.from), whole.xOf(view.to)], spare = Math.max(4 - (right - left), 0) / 2;
        painter.box("card", whole.left, 0, left - whole.left, height, 0.3);
        painter.box("card", right, 0, whole.right - right, height, 0.3);
        for (const mark of marks)
            painter.mark(whole, mark, height);
        painter.outline("text", left - spare, 0.75, right - left + 2 * spare - 0.75, height - 1.5);
        painter.ruler(view, height);
    }
}
