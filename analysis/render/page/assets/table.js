// A table that sorts by any column.
import {button, byId, element} from "./dom.js";
import {formatCount, formatMany} from "./format.js";

const ROWS_AT_FIRST = 40;
const NAME_ORDER = new Intl.Collator("en", {numeric: true});

// Each column is {title, value(item), show(value, item)}. A value that was not measured is null: it is shown as a
// dash, and sorts last.
export class Table {
    shownCount = ROWS_AT_FIRST;
    filter = "";

    // Shows the list `key` of the model, sorted by `columns[sortedBy]`, in the section `id`.
    constructor(id, model, key, columns, sortedBy) {
        Object.assign(this, {items: model[key], columns, body: element("tbody")});
        this.headings = columns.map(
            (column, i) => element("th", button("plain", () => this.sortBy(i), column.title)));
        this.more = button("more", () => {
            this.shownCount = Infinity;
            this.fill();
        });
        const omitted = `${formatMany(model.omitted[key], "more row")} did not fit in this page. JSON and CSV have all.`;
        byId(id).querySelector(".table").append(
            element("table", element("thead", element("tr", ...this.headings)), this.body), this.more,
            element("p.quiet.small", model.omitted[key] && omitted));
        byId(id).hidden = !this.items.length;
        this.sortBy(sortedBy);
    }

    // Names rise and figures fall at first. The same column again turns the order round.
    sortBy(index) {
        this.direction = index === this.sortedBy ? -this.direction : index === 0 ? 1 : -1;
        this.sortedBy = index;
        for (const heading of this.headings)
            heading.removeAttribute("aria-sort");
        this.headings[index].setAttribute("aria-sort", this.direction > 0 ? "ascending" : "descending");
        this.fill();
    }

    setFilter(text) {
        this.filter = text.trim().toLowerCase();
        this.fill();
    }

    compare(one, other) {
        if (one === null || other === null)
            return (one === null) - (other === null);
        return this.direction * (typeof one === "string" ? NAME_ORDER.compare(one, other) : one - other);
    }

    fill() {
        const {value} = this.columns[this.sortedBy];
        const items = this.items.filter(item => item.name.toLowerCase().includes(this.filter));
        items.sort((one, other) => this.compare(value(one), value(other)));
        this.body.replaceChildren(...items.slice(0, this.shownCount).map(
            item => element("tr", ...this.columns.map(column => Table.cell(column, item)))));
        this.more.hidden = items.length <= this.shownCount;
        this.more.textContent = `Show all ${formatCount(items.length)}`;
    }

    static cell({value, show}, item) {
        const content = value(item);
        return content === null ? element("td.quiet", "–") : element("td", ...[show(content, item)].flat());
    }
}
