// The inspected kernels: a roofline, a list to pick from, and the picked kernel's verdict and counts beside its code.
import {button, byId, element, swatch, toned} from "./dom.js";
import {formatMany, formatPercent} from "./format.js";
import {isOnRoofline, Roofline} from "./roofline.js";

const ROW_FACTS = 4; // that come before a row's cells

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
                               element("td.text", text, faults && element("span.tag", faults)));
        result.classList.toggle("fault", Boolean(faults));
        return toned(result, "accent", (parseFloat(row[ROW_FACTS]) || 0) / 100);
    };
    const head = element("tr", ...shown.map(place => element("th", headings[place - ROW_FACTS])),
                         hasLines && element("th", "line"), element("th.text", title));
    const frame = element(
        "div.listing", element("table", element("thead", head), element("tbody", ...rows.map(tableRow))),
        isCut && element("p.quiet.small", "The rest did not fit in this page: use vklap report --detail."));
    frame.tabIndex = 0;
    return frame;
}

function showPicked(panel, kernel, {headings, caption}) {
    panel.replaceChildren(
        element("h3", kernel.name, ": ", element(kernel.is_near_limit ? "span.near" : "span", kernel.standing)),
        element("p", kernel.evidence), element(kernel.has_fix ? "p.fix" : "p", kernel.advice),
        ...[...kernel.faults, kernel.compiler].map(words => element("p.quiet.small", words)),
        ...kernel.listings.map(listing => listingTable(listing, headings)),
        element("p.quiet.small", `${caption} ${kernel.remark}`));
    for (const frame of panel.querySelectorAll(".listing"))
        frame.scrollTop = (frame.querySelector(".fault")?.offsetTop ?? 0) - frame.clientHeight / 2;
}

function describeRoofline({kernels, omitted}) {
    const unplaced = kernels.filter(kernel => !isOnRoofline(kernel)).length;
    return "A larger dot has more of the time. The dotted line rises to the picked kernel's own roof. " +
        (unplaced ? `Not drawn, for lack of a time or of any traffic: ${formatMany(unplaced, "kernel")}. ` : "") +
        (omitted ? `${formatMany(omitted, "more kernel")} did not fit in this page.` : "");
}

export function showInside({inside, timeline: {colored}}) {
    if (!inside?.kernels.length)
        return;
    const toneOf = ({name}) => colored.includes(name) ? `color-${colored.indexOf(name)}` : "other";
    const frame = element("div.roofline"), panel = element("div.verdict"), buttons = new Map();
    const list = element("ol.picks");
    const pick = kernel => {
        for (const [other, item] of buttons)
            item.setAttribute("aria-pressed", other === kernel);
        const {offsetTop} = buttons.get(kernel);
        if (offsetTop < list.scrollTop || offsetTop > list.scrollTop + list.clientHeight)
            list.scrollTop = offsetTop - list.clientHeight / 2;
        roofline.pick(kernel);
        showPicked(panel, kernel, inside);
    };
    const roofline = new Roofline(frame, inside, toneOf, pick);
    for (const kernel of inside.kernels) {
        const {name, share, efficiency} = kernel;
        const item = button("plain", () => pick(kernel), swatch(toneOf(kernel)), element("span.label", name),
                            element("span.quiet", formatPercent(share)),
                            element("span", efficiency ? `${Math.floor(100 * efficiency)}%` : "–"),
                            toned(element("span.share"), kernel.is_near_limit ? "useful" : "medium", efficiency));
        buttons.set(kernel, Object.assign(item, {title: name}));
        list.append(element("li", item));
    }
    byId("inside").append(
        element("div.toolbar", element("h2", "Inside the kernels"),
                element("p.quiet", `${formatPercent(inside.share)} of their time was inspected`),
                inside.has_code && element("p.has-code", "This page holds the program's shader code.")),
        element("div.chooser", element("div", frame, element("p.quiet.small", describeRoofline(inside))),
                element("div", element("p.heads.quiet.small", element("span.label", "Kernel"), element("span", "Time"),
                                       element("span", "Of its limit")), list)),
        panel);
    byId("inside").hidden = false;
    // The page is still hidden, and the listings scroll to their faults.
    queueMicrotask(() => pick(inside.kernels[0]));
}
