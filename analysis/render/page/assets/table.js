// A table that sorts by any column, and keeps its order in the page's address.
import {remember, watch} from "./address.js";
import {button, element} from "./dom.js";
import {formatCount, formatMany} from "./format.js";
import {COLUMN_MEANINGS} from "./glossary.js";
import {explained} from "./terms.js";

const ROWS_AT_FIRST = 40;
const NAME_ORDER = new Intl.Collator("en", {numeric: true});
const UNIT_PREFIXES = {n: 1e-9, µ: 1e-6, m: 1e-3, k: 1e3, M: 1e6, G: 1e9, T: 1e12, P: 1e15};

// The size of a figure such as "1,200" or "2.31 µs". Null if the text has none.
export function figureIn(text) {
    const [, digits, prefix] = /(\d[\d,.]*)(?: (.)[sB])?/.exec(text) ?? [];
    return digits ? Number(digits.replaceAll(",", "")) * (UNIT_PREFIXES[prefix] ?? 1) : null;
}

// A column is {heading, is_left, text(item)}, and may have show(item) for more than its text. An item has a `name`.
export class Table {
    shownCount = ROWS_AT_FIRST;
    rowElements = new Map();

    // The items come sorted by the column `givenOrder`, if that is known. With no `sortKey` for the address, they stay so.
    constructor(items, columns, {sortKey, givenOrder, omitted}) {
        Object.assign(this, {items, kept: items, columns, sortKey, givenOrder, body: element("tbody")});
        this.headings = columns.map(column => this.headingFor(column));
        this.more = button("more", () => {
            this.shownCount = Infinity;
            this.fill();
        });
        this.cut = element("span.quiet");
        this.element = element(
            "div.table", element("div.scroller", element("table", element("thead", element("tr", ...this.headings)), this.body)),
            element("p.small", this.cut, this.more),
            element("p.quiet.small", omitted && `${formatMany(omitted, "more row")} did not fit in this page. JSON has all.`));
        watch(sortKey ?? [], order => this.sortBy(order));
    }

    // Names rise and figures fall at first. The same column again turns the order round.
    headingFor({heading, is_left: isLeft, text}) {
        const control = this.sortKey && text
            ? button("plain", () => remember({[this.sortKey]: this.order === heading ? `-${heading}` : heading}), heading)
            : Object.assign(element("span", heading), {tabIndex: heading ? 0 : -1});
        const subject = this.columns[0].is_left ? this.columns[0].heading : "code";
        const meaning = COLUMN_MEANINGS[`${subject} ${heading}`] ?? COLUMN_MEANINGS[heading];
        return element(isLeft ? "th.left" : "th", explained(control, meaning));
    }

    // `order` is a heading, after a "-" for the other direction.
    sortBy(order) {
        const find = wanted => this.columns.find(({heading, text}) => text && heading === wanted?.replace(/^-/, ""));
        this.order = find(order) ? order : this.givenOrder;
        const column = find(this.order), isRising = Boolean(column?.is_left) !== Boolean(this.order?.startsWith("-"));
        this.headings.forEach((heading, i) => this.columns[i] === column
            ? heading.setAttribute("aria-sort", isRising ? "ascending" : "descending") : heading.removeAttribute("aria-sort"));
        this.sorted = this.order === this.givenOrder ? this.items : Table.inOrder(this.items, column, isRising ? 1 : -1);
        this.fill();
    }

    // What was not measured sorts last.
    static inOrder(items, {is_left: isText, text}, direction) {
        const values = new Map(items.map(item => [item, isText ? text(item) : figureIn(text(item))]));
        const compare = (one, other) => one === null || other === null ? (one === null) - (other === null)
            : direction * (isText ? NAME_ORDER.compare(one, other) : one - other);
        return [...items].sort((one, other) => compare(values.get(one), values.get(other)));
    }

    keep(items) {
        this.kept = items;
        this.fill();
    }

    // A marked row is shown even if it is past those shown at first. The others stay in place, and keep the focus.
    mark(name) {
        this.marked = name;
        const item = this.listed.slice(this.shownCount).find(each => each.name === name);
        if (item && !this.rowFor(item)[0].isConnected)
            this.body.append(...this.rowFor(item));
        for (const [each, [row]] of this.rowElements)
            if (each.name === name)
                row.setAttribute("aria-current", "true");
            else
                row.removeAttribute("aria-current");
    }

    // Shows or hides `content()` under an item's row. Returns whether it is now shown.
    toggleBelow(item, content) {
        const rows = this.rowFor(item);
        if (rows.length > 1) {
            rows.pop().remove();
            return false;
        }
        rows.push(element("tr.below", Object.assign(element("td", content()), {colSpan: this.columns.length})));
        rows[0].after(rows[1]);
        return true;
    }

    rowFor(item) {
        const cell = ({text, show = text, is_left: isLeft}) => text?.(item) === "" ? element("td.quiet", "–")
            : element(isLeft ? "td.left" : "td", ...[show(item)].flat());
        if (!this.rowElements.has(item))
            this.rowElements.set(item, [element("tr", ...this.columns.map(cell))]);
        return this.rowElements.get(item);
    }

    fill() {
        const kept = new Set(this.kept);
        this.listed = this.sorted.filter(item => kept.has(item));
        this.body.replaceChildren(...this.listed.slice(0, this.shownCount).flatMap(item => this.rowFor(item)));
        this.more.parentNode.hidden = this.listed.length <= this.shownCount;
        this.cut.textContent = `These are the first ${ROWS_AT_FIRST} of ${formatCount(this.listed.length)} rows. `;
        this.more.textContent = "Show all";
        this.mark(this.marked);
    }
}
