// A roofline: each kernel's arithmetic rate against its operations a byte of footprint, under what the device reaches.
// Kernels with no floating-point operations stand in a strip of their own, by bandwidth.
import {svgElement, toned} from "./dom.js";

const PLOT = {left: 46, right: 10, top: 22, bottom: 40, stripGap: 54, labelGap: 2};
const MOST_LABELS = 8, LABEL_END_LETTERS = 13, PICKED_LABEL_REACHES = [0, 10, 20];
const RATE_PREFIXES = ["", "k", "M", "G", "T", "P", "E"];

// Names often differ only at one end, so a long one loses its middle.
const shortName = name =>
    name.length > 2 * LABEL_END_LETTERS + 1 ? `${name.slice(0, LABEL_END_LETTERS)}…${name.slice(-LABEL_END_LETTERS)}` : name;

function formatRate(rate, unit = "") {
    const place = Math.max(0, Math.min(RATE_PREFIXES.length - 1, Math.floor(Math.log10(rate * 1.0005) / 3)));
    return `${Number((rate / 1000 ** place).toPrecision(3))} ${RATE_PREFIXES[place]}${unit}`.trim();
}

// Maps values to pixels, from `start` to `end`, with some room around them and a tick at some powers of ten.
function logAxis(values, start, end, tickPixels) {
    const logs = values.map(Math.log10), low = Math.min(...logs) - 0.5, high = Math.max(...logs) + 0.5;
    const at = value => start + (end - start) * (Math.log10(value) - low) / (high - low);
    const step = Math.max(1, Math.ceil((high - low) * tickPixels / Math.abs(end - start))), ticks = [];
    for (let power = Math.ceil(low); power <= high; power += step)
        ticks.push(10 ** power);
    return {at, ticks, least: 10 ** low, most: 10 ** high};
}

// Places for the label of a level line: above it if that can be, from its right end on.
const placesAlong = (left, right, y) =>
    [y - 4, y + 12].flatMap(atY => [0, 0.2, 0.4, 0.6].map(share => [right - share * (right - left), atY, "end"]));

const hasArithmetic = kernel => kernel.flops_per_s > 0;
const intensity = kernel => kernel.flops_per_s / kernel.bytes_per_s;
export const isOnRoofline = kernel => hasArithmetic(kernel) || kernel.bytes_per_s > 0;

export class Roofline {
    // `toneOf` gives a kernel's colour, and `onPick` takes one that the user clicks.
    constructor(frame, {kernels, roofs}, toneOf, onPick) {
        Object.assign(this, {frame, kernels: kernels.filter(isOnRoofline), roofs, toneOf, onPick});
        new ResizeObserver(() => frame.clientWidth !== this.width && this.draw()).observe(frame);
    }

    pick(kernel) {
        this.picked = kernel;
        this.draw();
    }

    add(kind, attributes, ...children) {
        return this.svg.appendChild(svgElement(kind, attributes, ...children));
    }

    // Writes the text at the first of the places where it touches no other, and no dot. Each is [x, y, anchor].
    label(kind, text, places) {
        const label = this.add(`text.${kind}`, {}, text), {y: above, width, height} = label.getBBox();
        for (const [x, y, anchor] of places) {
            const box = {x: x - {start: 0, middle: 0.5, end: 1}[anchor] * width, y: y + above, width, height};
            const touches = other => box.x - PLOT.labelGap < other.x + other.width && other.x < box.x + width + PLOT.labelGap &&
                                     box.y < other.y + other.height && other.y < box.y + height;
            if (box.x >= 0 && box.x + width <= this.width && !this.taken.some(touches)) {
                this.taken.push(box);
                label.setAttribute("x", box.x);
                label.setAttribute("y", y);
                return;
            }
        }
        label.remove();
    }

    drawRateAxis(axis, left, right, title) {
        for (const tick of axis.ticks) {
            this.add("path.grid", {d: `M${left} ${axis.at(tick)}H${right}`});
            this.label("tick", formatRate(tick), [[left - 5, axis.at(tick) + 4, "end"]]);
        }
        this.add("path.axis", {d: `M${left} ${PLOT.top}V${this.floor}H${right}`});
        this.taken.push({x: left, y: PLOT.top, width: 0, height: this.floor - PLOT.top});
        this.label("tick", title, [[left - PLOT.left + 2, 12, "start"]]);
    }

    // Each of these two returns its kernels' places.
    drawStrip(kernels, bandwidths, right) {
        const left = PLOT.left;
        const y = logAxis([...kernels.map(kernel => kernel.bytes_per_s), ...bandwidths.map(([, rate]) => rate)],
                          this.floor, PLOT.top, 30);
        this.drawRateAxis(y, left, right, "bytes/s");
        this.label("tick", "no flops", [[(left + right) / 2, this.floor + 16, "middle"]]);
        for (const [name, rate] of bandwidths) {
            this.add(`path.roof.${name}`, {d: `M${left} ${y.at(rate)}H${right}`});
            this.roofLabels.push([right - left > 150 ? `${name} ${formatRate(rate, "B/s")}` : name,
                                  placesAlong(left, right, y.at(rate))]);
        }
        // The golden ratio spreads any number of them evenly.
        const spread = i => left + (right - left) * (0.15 + 0.7 * ((0.5 + i * 0.618) % 1));
        return kernels.map((kernel, i) => ({kernel, x: spread(i), y: y.at(kernel.bytes_per_s),
                                            roofY: kernel.roof_bytes_per_s && y.at(kernel.roof_bytes_per_s)}));
    }

    drawPlane(kernels, bandwidths, rates, left) {
        const right = this.width - PLOT.right, sized = kernels.filter(kernel => kernel.bytes_per_s);
        const ridges = rates.flatMap(([, rate]) => bandwidths.map(([, bandwidth]) => rate / bandwidth));
        const x = logAxis([1, ...sized.map(intensity), ...ridges], left, right, 50);
        const y = logAxis([...kernels.map(kernel => kernel.flops_per_s), ...rates.map(([, rate]) => rate)],
                          this.floor, PLOT.top, 30);
        this.drawRateAxis(y, left, right, "flops/s");
        for (const tick of x.ticks) {
            this.add("path.grid", {d: `M${x.at(tick)} ${PLOT.top}V${this.floor}`});
            this.label("tick", formatRate(tick), [[x.at(tick), this.floor + 16, "middle"]]);
        }
        this.label("tick", "flops a byte of footprint", [[(left + right) / 2, this.floor + 33, "middle"]]);
        const top = rates[0]?.[1] ?? y.most, fastest = bandwidths.at(-1)?.[1] ?? Infinity;
        for (const [name, rate] of rates) {
            const ridgeX = x.at(Math.max(x.least, rate / fastest));
            this.add("path.roof", {d: `M${ridgeX} ${y.at(rate)}H${right}`});
            this.roofLabels.push([`${name} ${formatRate(rate)}`, placesAlong(ridgeX, right, y.at(rate))]);
        }
        for (const [name, bandwidth] of bandwidths) {
            const from = Math.max(x.least, y.least / bandwidth), to = Math.min(x.most, top / bandwidth);
            const point = share => [x.at(from * (to / from) ** share), y.at(from * (to / from) ** share * bandwidth)];
            this.add(`path.roof.${name}`, {d: `M${point(0)}L${point(1)}`});
            const beside = side => [0.3, 0.45, 0.15, 0.6, 0.05, 0.75].map(point).map(
                ([atX, atY]) => side < 0 ? [atX - 6, atY - 3, "end"] : [atX + 6, atY + 11, "start"]);
            this.roofLabels.push([`${name} ${formatRate(bandwidth, "B/s")}`,
                                  (name === "cache" ? [-1, 1] : [1, -1]).flatMap(beside)]);
        }
        return kernels.map(kernel => {
            const roof = Math.min(kernel.roof_flops_per_s ?? Infinity,
                                  kernel.roof_bytes_per_s * intensity(kernel) || Infinity);
            return {kernel, x: kernel.bytes_per_s ? x.at(intensity(kernel)) : right - 4, y: y.at(kernel.flops_per_s),
                    roofY: roof < Infinity && y.at(roof)};
        });
    }

    // The largest kernels lie on top. The roofs are named first, then the picked kernel, and then the largest.
    drawPoints(points) {
        const isPicked = ({kernel}) => kernel === this.picked, radius = ({kernel}) => 3 + 7 * Math.sqrt(kernel.share);
        points.sort((one, other) => other.kernel.share - one.kernel.share);
        for (const point of [...points.filter(point => !isPicked(point)).reverse(), ...points.filter(isPicked)]) {
            const {kernel, x, y, roofY} = point;
            if (isPicked(point) && roofY)
                this.add("path.headroom", {d: `M${x} ${y}V${Math.max(roofY, PLOT.top)}m-5 0h10`});
            const dot = this.add(isPicked(point) ? "circle.picked" : "circle", {cx: x, cy: y, r: radius(point)},
                                 svgElement("title", {}, `${kernel.name}\n${kernel.standing}`));
            toned(dot, this.toneOf(kernel)).addEventListener("click", () => this.onPick(kernel));
            this.taken.push(dot.getBBox());
        }
        for (const [text, places] of this.roofLabels)
            this.label("roof-name", text, places);
        for (const point of points.filter(isPicked))
            this.namePoint("name.picked", point, radius(point), PICKED_LABEL_REACHES);
        for (const point of points.slice(0, MOST_LABELS).filter(point => !isPicked(point)))
            this.namePoint("name", point, radius(point), [0]);
    }

    // Each of `reaches` is how much further from its dot the name may stand.
    namePoint(kind, {kernel: {name}, x, y}, radius, reaches) {
        const around = away => [
            [x + away, y + 4, "start"], [x - away, y + 4, "end"], [x, y + away + 11, "middle"], [x, y - away - 3, "middle"],
            [x, y - away - 3, "end"], [x, y + away + 11, "end"],
        ];
        this.label(kind, shortName(name), reaches.flatMap(reach => around(radius + 5 + reach)));
    }

    // The roofs are those of the picked kernel's device.
    draw() {
        this.width = this.frame.clientWidth;
        if (!this.width || !this.kernels.length)
            return;
        const height = Math.min(400, Math.max(250, 230 + 10 * this.kernels.length));
        const roofs = this.roofs.find(({device}) => device === this.picked.device);
        const rates = Object.entries(roofs?.flops_per_s ?? {}).sort((one, other) => other[1] - one[1]);
        const bandwidths = Object.entries(roofs?.bytes_per_s ?? {}).filter(
            ([name, rate]) => name === "memory" || rate > 1.1 * roofs.bytes_per_s.memory);
        this.svg = svgElement("svg", {width: this.width, height, viewBox: `0 0 ${this.width} ${height}`,
                                 role: "img", "aria-label": "Roofline"});
        Object.assign(this, {floor: height - PLOT.bottom, taken: [], roofLabels: []});
        this.frame.replaceChildren(this.svg);
        const inPlane = this.kernels.filter(hasArithmetic), inStrip = this.kernels.filter(kernel => !hasArithmetic(kernel));
        const stripRight = inPlane.length ? PLOT.left + Math.max(50, this.width / 8) : this.width - PLOT.right;
        const planeLeft = inStrip.length ? stripRight + PLOT.stripGap : PLOT.left;
        this.drawPoints([
            ...inStrip.length ? this.drawStrip(inStrip, bandwidths, stripRight) : [],
            ...inPlane.length ? this.drawPlane(inPlane, bandwidths, rates, planeLeft) : [],
        ]);
        this.svg.append(...this.svg.querySelectorAll("text")); // over the dots
    }
}
