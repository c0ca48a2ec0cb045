// Numbers as people read them, in the manner of the terminal report.

const TIME_UNITS = [[1, "ns"], [1e3, "µs"], [1e6, "ms"], [1e9, "s"]];
const BYTE_UNITS = [[1, "B"], [1e3, "kB"], [1e6, "MB"], [1e9, "GB"], [1e12, "TB"]];

function unitFor(value, units) {
    return units.findLast(([size]) => Math.abs(value) >= size * 0.9995) ?? units[0];
}

function scaled(value, units) {
    const [size, unit] = unitFor(value, units);
    const number = value / size;
    const decimals = size === 1 || Math.abs(number) >= 99.95 ? 0 : Math.abs(number) >= 9.995 ? 1 : 2;
    return `${number.toFixed(decimals)} ${unit}`;
}

export const formatDuration = ns => scaled(ns, TIME_UNITS);
export const formatBytes = bytes => scaled(bytes, BYTE_UNITS);
export const formatCount = count => count.toLocaleString("en-US");
export const formatPercent = share => `${(share * 100).toFixed(1)}%`;
export const formatMany = (count, noun) => `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;

// A point in time, with the digits that tell it from one `stepNs` away, in the unit that suits `largestNs`.
export function formatPoint(ns, stepNs, largestNs = ns) {
    const [size, unit] = unitFor(largestNs, TIME_UNITS);
    return `${(ns / size).toFixed(Math.max(0, Math.ceil(Math.log10(size / Math.max(stepNs, 1)) - 1e-9)))} ${unit}`;
}
