// Shows the lines of the terminal report, which ../words.c describes.
import {element} from "./dom.js";
import {withTerms} from "./terms.js";

export const lineText = line => line.map(([, text]) => text).join("");

// A name that has to wrap does so after an underscore.
export const foldable = name => name.split(/(?<=_)/).flatMap((part, i) => i ? [element("wbr"), part] : part);

// A figure stays on one line with its unit.
const withFigures = text => text.split(/(\d[\d.]* [nµmkMGT]?[sB]\b)/).map(
    (piece, place) => place % 2 ? element("span.figure", piece) : piece);

// What stands between backquotes is a command. With no set `seen`, no term is marked.
function spanElement([style, text], seen) {
    if (style === "command" || style === "name")
        return element(style === "name" ? "span.subject" : "code.command", text);
    const prose = words => (seen && style !== "label" ? withTerms(words, seen) : [words]).flatMap(
        node => typeof node === "string" ? withFigures(node) : node);
    return element(`span.${style}`, ...text.split(/`([^`]+)`/).flatMap(
        (piece, place) => place % 2 ? element("code", piece) : prose(piece)));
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
