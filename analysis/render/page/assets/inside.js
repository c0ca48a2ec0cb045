// The inspected kernels: a roofline, a list to pick from, and the picked kernel's verdict and counts beside its code.
import {remember, watch} from "./address.js";
import {button, byId, element, swatch, toned} from "./dom.js";
import {formatMany, formatPercent} from "./format.js";
import {COLUMN_MEANINGS, WORD_MEANINGS} from "./glossary.js";
import {isOnRoofline, Roofline} from "./roofline.js";
import {toneOfName} from "./tables.js";
import {term} from "./terms.js";
import {prose, wrappable} from "./words.js";

const ROW_FACTS = 4; // that come before a row's cells
const ROWS_ON_PAPER = 100; // a longer listing prints only its rows with counts

function listingTable({title, rows, is_cut: isCut}, headings) {
    const shown = headings.map((_, i) => ROW_FACTS + i).filter(place => rows.some(row => row[place]));
    const hasLines = rows.some(([, line]) => line);
    const cell = (row, place) => {
        const result = element("td", row[place]);
        result.dataset.heading = headings[place - ROW_FACTS];
        return result;
    };
    const tableRow = row => {
        const [text, line, role, faults] = row;
        const result = element(`tr.${role}`, ...shown.map(place => cell(row, place)),
                               hasLines && element("td.quiet", line && String(line)),
                               element("td.text", text, faults && " ", faults && element("span.tag", faults)));
        result.classList.toggle("fault", Boolean(faults));
        result.classList.toggle("screen", rows.length > ROWS_ON_PAPER && row.length === ROW_FACTS && role !== "file");
        return toned(result, "accent", (parseFloat(row[ROW_FACTS]) || 0) / 100);
    };
    const headingCell = heading => element("th", term(heading, COLUMN_MEANINGS[`code ${heading}`]));
    const shortened = rows.length > ROWS_ON_PAPER && element("span.paper", ", only the rows with counts");
    const head = element("tr", ...shown.map(place => headingCell(headings[place - ROW_FACTS])),
                         hasLines && element("th", "line"), element("th.text", title, shortened));
    const frame = element(
        "div.listing", element("table", element("thead", head), element("tbody", ...rows.map(tableRow))),
        isCut && element("p.quiet.small", "The rest did not fit in this page: use vklap report --detail."));
    frame.tabIndex = 0;
    return frame;
}

// The source comes first, since it is what a user can change.
function showPicked(verdict, code, kernel, {headings, caption}) {
    const seen = new Set(), explain = (kind, words) => element(kind, ...prose(words, seen));
    verdict.replaceChildren(
        element("h3", kernel.name), explain(kernel.is_near_limit ? "p.standing.near" : "p.standing", kernel.standing),
        explain("p", kernel.evidence), explain(kernel.has_fix ? "p.fix" : "p", kernel.advice),
        explain("p.quiet.small", kernel.compiler));
    const listings = [...kernel.listings].sort((one, other) => (other.title === "Source") - (one.title === "Source"));
    code.replaceChildren(...listings.map(listing => listingTable(listing, headings)),
                         ...kernel.faults.map(words => explain("p.small", words)),
                         element("p.quiet.small", `${caption} ${kernel.remark}`));
    for (const frame of code.querySelectorAll(".listing"))
        frame.scrollTop = (frame.querySelector(".fault")?.offsetTop ?? 0) - frame.clientHeight / 2;
}

function describeRoofline({kernels, omitted}) {
    const unplaced = kernels.filter(kernel => !isOnRoofline(kernel)).length;
    return "Roofline: a larger dot has more of the time. The dotted line rises to the picked kernel's own best rate. " +
        (unplaced ? `Not drawn, for lack of a time or of any traffic: ${formatMany(unplaced, "kernel")}. ` : "") +
        (omitted ? `Left out by --top, or for lack of room: ${formatMany(omitted, "kernel")}.` : "");
}

function kernelButton({name, share, efficiency, is_near_limit: isNearLimit}, tone, onPick) {
    const item = button("plain", onPick, swatch(tone), element("span.label", ...wrappable(name)),
                        element("span.quiet", formatPercent(share)),
                        element("span", efficiency ? `${Math.floor(100 * efficiency)}%` : "–"),
                        toned(element("span.share"), isNearLimit ? "useful" : "medium", efficiency));
    return Object.assign(item, {title: name});
}

export function showInside({inside, timeline: {colored}}) {
    if (!inside?.kernels.length)
        return;
    const toneOf = ({name}) => toneOfName(colored, name), pick = ({name}) => remember({inside: name});
    const frame = element("div.roofline"), verdict = element("div.verdict"), code = element("div.code");
    const buttons = new Map(inside.kernels.map(kernel => [kernel, kernelButton(kernel, toneOf(kernel), () => pick(kernel))]));
    const list = element("ol.picks", ...Array.from(buttons.values(), item => element("li", item)));
    const roofline = new Roofline(frame, inside, toneOf, pick);
    const heads = element("p.heads.quiet.small", element("span.label", "kernel"),
                          term("share", COLUMN_MEANINGS.share), term("of its limit", WORD_MEANINGS.limit));
    const caption = element("p.quiet.small", ...prose(describeRoofline(inside), new Set()));
    byId("inside").append(
        element("div.toolbar", element("h2", "Inside the kernels"),
                element("p.quiet", `${formatPercent(inside.share)} of their time was inspected`),
                inside.has_code && element("p.has-code", "This page holds the program's shader code.")),
        element("div.chooser", element("div", frame, caption), element("div", heads, list, verdict)),
        code);
    byId("inside").hidden = false;
    // This waits until the page is shown, since a hidden listing cannot scroll to its fault.
    queueMicrotask(() => watch("inside", name => {
        const kernel = inside.kernels.find(each => each.name === name) ?? inside.kernels[0];
        for (const [other, item] of buttons)
            item.setAttribute("aria-pressed", other === kernel);
        const {offsetTop} = buttons.get(kernel);
        if (offsetTop < list.scrollTop || offsetTop > list.scrollTop + list.clientHeight)
            list.scrollTop = offsetTop - list.clientHeight / 2;
        roofline.pick(kernel);
        showPicked(verdict, code, kernel, inside);
    }));
}
