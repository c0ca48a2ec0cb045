// The durations of a picked kernel's calls, with both axes. The bars are those of add_histogram() in ../../model.c.
import {element, toned} from "../dom.js";
import {formatCount, formatDuration, formatMany, formatPoint} from "../format.js";

const LABEL_SHARES = [0, 0.25, 0.5, 0.75, 1];
const EXACT_SAMPLES = 256; // with more, the report keeps durations only to within a percent

// Returns the children of a <figure>.
export function drawHistogram(row, tone) {
    const {histogram, samples, min_ns: min, max_ns: max, median_ns: median, p95_ns: p95} = row;
    const title = formatMany(samples, "call") + (row.running_count ? " by their cost" : " timed alone");
    if (!samples)
        return [element("p.quiet", "No call was timed alone, so there is no histogram.")];
    if (!histogram.length)
        return [element("p.quiet", `${title}: ${formatDuration(max)}.`)];
    const low = Math.log1p(min), range = Math.log1p(max) - low, tallest = Math.max(...histogram);
    const timeAt = share => Math.expm1(low + range * share);
    const barNs = timeAt(1 / histogram.length) - min;
    const labelAt = share => barNs > min / 100 ? formatDuration(timeAt(share)) : formatPoint(timeAt(share), barNs);
    const bar = (count, i) => Object.assign(toned(element(count ? "span" : "span.empty"), tone, count / tallest), {
        title: `${labelAt(i / histogram.length)} to ${labelAt((i + 1) / histogram.length)}: ` +
            `${samples > EXACT_SAMPLES && count ? "about " : ""}${formatMany(count, "call")}`,
    });
    return [
        element("figcaption", element("strong", title),
                element("span.quiet", `median ${formatDuration(median)}, p95 ${formatDuration(p95)}; time on a log scale`)),
        element("div.counts", element("span", formatCount(tallest)), element("span", "calls"), element("span", "0")),
        element("div.bars", ...histogram.map(bar)),
        element("div.times", ...LABEL_SHARES.map(share => toned(element("span", labelAt(share)), tone, share))),
    ];
}
