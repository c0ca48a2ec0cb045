// The tables. Their cells are those of the terminal report; rows of work gain colours, tags and their full facts.
import {remember, watch} from "./address.js";
import {OUTSIDE_NAME} from "./data.js";
import {button, byId, element, svgElement, swatch, toned} from "./dom.js";
import {formatBytes} from "./format.js";
import {TAG_MEANINGS} from "./glossary.js";
import {filterRows} from "./patterns.js";
import {figureIn, Table} from "./table.js";
import {term} from "./terms.js";
import {wrappable, partElements} from "./words.js";

const ORDER_HEADINGS = ["total", "count", "mean", "median", "p95", "max"]; // by enum report_order; then the name
const SHARE_HEADINGS = ["share", "busy"];

export const toneOfName = (colored, name) => colored.includes(name) ? `color-${colored.indexOf(name)}` : "other";

// A bar for a single call stays visible.
function sparkline({histogram}) {
    const tallest = Math.max(...histogram), frame = {viewBox: `0 0 ${3 * histogram.length} 18`, preserveAspectRatio: "none"};
    const bar = (size, i) => size ? `M${3 * i} 18h2.5v-${Math.max(1.2, 18 * size / tallest).toFixed(1)}h-2.5z` : "";
    return element("span.sparkline",
                   histogram.length && svgElement("svg", frame, svgElement("path", {d: histogram.map(bar).join("")})));
}

// The keyboard stops only at the first tag of each kind.
function rowTags(row, seen) {
    const isMix = row.type === "mixed_groups" && row.name !== OUTSIDE_NAME;
    const tags = [
        isMix && (row.is_ordered ? "timed as one" : "mixed group"), row.type === "operations" && "not a kernel",
        row.overlapped_count && "overlapped", row.preempted_count && "outliers", row.warm_up_count && "warm-up",
    ];
    return tags.filter(Boolean).flatMap(words => {
        const tag = Object.assign(term(words, TAG_MEANINGS[words], "span.tag"), {tabIndex: seen.has(words) ? -1 : 0});
        seen.add(words);
        return [" ", tag];
    });
}

// As in the terminal, a column with nothing in it is left out.
function columnsOf({columns, cells}, toneOf) {
    return columns.map((column, place) => {
        const text = item => item.cells[place];
        const withBar = item => [text(item), toned(element("span.share"), toneOf(item), figureIn(text(item)) / 100)];
        return {...column, text, show: SHARE_HEADINGS.includes(column.heading) ? withBar : text};
    }).filter((_, place) => cells.some(row => row[place]));
}

const itemsOf = ({cells}) => cells.map(row => ({name: row[0], cells: row}));

// Indented rows belong to the one above them, so a table with any does not sort.
function plainTable(block, sortKey) {
    const isFlat = !block.cells.some(([name]) => name.startsWith("  "));
    return new Table(itemsOf(block), columnsOf(block, () => "useful"),
                     {sortKey: isFlat ? sortKey : null, omitted: block.omitted});
}

function workTable(block, sortKey, {rows, order, timeline: {colored}}, onPick) {
    const items = itemsOf(block).map((item, i) => ({...rows[block.first_row + i], cells: item.cells}));
    const toneOf = ({name}) => toneOfName(colored, name), columns = columnsOf(block, toneOf), seenTags = new Set();
    columns[0].show = row => {
        const pick = button("plain.pick", () => onPick(row.name, pick), ...wrappable(row.name));
        const facts = () => element("div.facts", ...partElements(row.facts));
        const fold = button("plain.fold", () => fold.setAttribute("aria-expanded", table.toggleBelow(row, facts)));
        Object.assign(pick, {title: row.name, disabled: row.type === "groups"});
        Object.assign(fold, {disabled: !row.facts, ariaLabel: `All about ${row.name}`, ariaExpanded: false});
        return element("span.row-name", fold, swatch(toneOf(row)), element("span", pick, ...rowTags(row, seenTags)));
    };
    const bandwidth = ({bytes_per_s: rate, type}) =>
        rate ? `${type === "operations" || type === "sessions" ? "" : "≤ "}${formatBytes(rate)}/s` : "";
    if (items.some(row => row.histogram.length))
        columns.push({heading: "spread", show: row => toned(sparkline(row), toneOf(row))});
    if (items.some(bandwidth))
        columns.push({heading: "bandwidth", text: bandwidth});
    const table = new Table(items, columns,
                            {sortKey, givenOrder: ORDER_HEADINGS[order] ?? columns[0].heading, omitted: block.omitted});
    return table;
}

// The key in the address for a card's table: "sort", "sort1", "tasks-sort". Those of --detail do not sort.
function sortKeyOf(card, place) {
    const prefix = card === "kernels" ? "" : `${card}-`;
    return card === "detail" ? null : `${prefix}sort${place || ""}`;
}

function connectFilter(tables) {
    const input = byId("filter");
    byId("kernels").querySelector("h2")?.after(input);
    input.addEventListener("input", () => remember({filter: input.value}));
    watch("filter", text => {
        if (input.value !== (text ?? ""))
            input.value = text ?? "";
        for (const table of tables)
            table.keep(filterRows(table.items, input.value));
        const hint = /[*?]/.test(input.value) ? "" : ` A pattern must fit the whole name: try *${input.value.trim()}*`;
        byId("nothing-fits").textContent =
            tables.some(table => table.listed.length) ? "" : `Nothing fits ${input.value.trim()}.${hint}`;
    });
}

// `onPick` takes the name of a row that the user wants to see on the timeline, and its element.
export function showTables(model, onPick) {
    for (const id of ["detail", "kernels", "fallbacks", "devices", "tasks", "path"]) {
        const tables = [];
        byId(id).hidden = !model.words[id].length;
        byId(id).prepend(...partElements(model.words[id], block => {
            const sortKey = sortKeyOf(id, tables.length);
            tables.push("first_row" in block ? workTable(block, sortKey, model, onPick) : plainTable(block, sortKey));
            return tables.at(-1).element;
        }));
        if (id === "kernels") {
            connectFilter(tables);
            watch("kernel", name => tables.forEach(table => table.mark(name)));
        }
    }
}
