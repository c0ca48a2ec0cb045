// Shows the lines of the terminal report, which ../words.c describes.
import {element} from "./dom.js";
import {withTerms} from "./terms.js";

export const lineText = line => line.map(([, text]) => text).join("");

// A name that has to wrap does so after an underscore, and a list of names after a comma.
export const wrappable = name => name.split(/(?<=[_,])/).flatMap((part, i) => i ? [element("wbr"), part] : part);

// A figure stays on one line with its unit, and an option with its dashes.
const withUnbroken = text => text.split(/(\d[\d.]* [nµmkMGT]?[sB]\b|--[a-z-]+)/).map(
    (piece, place) => place % 2 ? element("span.unbroken", piece) : piece);

// A sentence as nodes. The set `seen` has the terms that are already explained.
export const prose = (text, seen) => withTerms(text, seen).flatMap(node => typeof node === "string" ? withUnbroken(node) : node);

// What stands between backquotes is a command.
function spanElement([style, text], seen) {
    if (style === "command")
        return element("code.command", ...wrappable(text));
    if (style === "name")
        return element("span.subject", text);
    if (style === "label")
        return element("span.label", text);
    return element(`span.${style}`, ...text.split(/`([^`]+)`/).flatMap(
        (piece, place) => place % 2 ? element("code", piece) : prose(piece, seen)));
}

export const spanElements = (line, seen) => line.map(span => spanElement(span, seen));

export function lineElement(line, seen) {
    const [first, ...rest] = spanElements(line, seen);
    if (line[0][0] === "label")
        return element("p.fact", first, " ", element("span", ...rest));
    return element(line[0][0] === "heading" ? "h2" : "p", first, ...rest);
}

// The elements of a part. `showTable` takes a block that is a table.
export function partElements(blocks, showTable, seen = new Set()) {
    return blocks.map(block => Array.isArray(block) ? lineElement(block, seen)
        : block.is_cut ? element("p.quiet", "The rest did not fit in this page. The text report has it.")
        : showTable(block));
}
