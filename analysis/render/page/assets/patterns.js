// The patterns of `vklap report -k`, as settings_filter_finds() and names_is_meant() read them.

const CHARACTER_CLASSES = new Map(Object.entries({
    alnum: /[a-z\d]/i, alpha: /[a-z]/i, blank: /[ \t]/, cntrl: /[^ -~\x80-\xff]/, digit: /\d/, graph: /[!-~]/,
    lower: /[a-z]/, print: /[ -~]/, punct: /[!-/:-@[-`{-~]/, space: /[ \t-\r]/, upper: /[A-Z]/, xdigit: /[\da-f]/i,
}));
// A [set], whose first member may be a ]; or one character, with its \ if it has one.
const PATTERN_PART =
    /\[([!^]|(?![!^]))((?:\[:[a-z]+:\]|\\.|[^\\])(?:\[:[a-z]+:\]|\\.|(?!\[:[a-z]+:\])[^\\\]])*)\]|\\?./gs;
const SET_MEMBER = /\[:([a-z]+):\]|\\?(.)(?:-\\?(.))?/gs;
const LONGEST_FILTER = 4096; // the rest is not read, so that no address can hold the page up
const ANY_TEXT = "*";

// The command compares bytes, so ? is not enough for a letter outside ASCII.
const bytesOf = text => Array.from(new TextEncoder().encode(text), byte => String.fromCharCode(byte)).join("");

// Returns ANY_TEXT, or a function that says whether one byte fits.
function readPart([part, negation, set]) {
    if (set === undefined)
        return part === "*" ? ANY_TEXT : byte => part === "?" || (part !== "\\" && byte === part.at(-1));
    const members = [...set.matchAll(SET_MEMBER)];
    return byte => Boolean(negation) !== members.some(([, className, first, last = first]) =>
        className ? CHARACTER_CLASSES.get(className)?.test(byte) : first <= byte && byte <= last);
}

// Only the latest * ever takes more text, so no pattern is slow.
function fitsParts(parts, name) {
    let place = 0, afterStar = 0, starEnd = 0;
    for (let at = 0; at < name.length;) {
        if (parts[place] === ANY_TEXT)
            [afterStar, starEnd] = [++place, at];
        else if (parts[place]?.(name[at]))
            [place, at] = [place + 1, at + 1];
        else if (afterStar)
            [place, at] = [afterStar, ++starEnd];
        else
            return false;
    }
    return parts.slice(place).every(part => part === ANY_TEXT);
}

// A value may be spelt as in the row's name, be a float, or be the constant's bits as a whole number.
function hasConstant({name, constants}, setting) {
    const [, id, value] = /^(\d+)=(.+)$/.exec(setting) ?? [];
    const bits = /^(-?\d+|0x[\da-f]+)$/i.test(value) ? [Number(value), value >>> 0]
                                                     : new Uint32Array(Float32Array.of(value).buffer);
    return constants.some(constant => constant.id === Number(id) &&
        (name.split(/[[\] ]/).includes(setting) || bits.includes(constant.value)));
}

// Whether `typed` is a kernel's hash, or `name` with or without the "(size)" and "[constants]" of its variant.
function isMeant(typed, row, name) {
    if (!row.hash)
        return false;
    const digits = typed.includes("@") ? typed.split("@").at(-1).split(".")[0] : typed.replace(/^0x/i, "");
    if ([row.hash, row.hash.slice(0, 8)].includes(digits.toLowerCase()))
        return true;
    const variant = /^(?: \((.*?)\))?(?: \[([^\]]*)\])?$/.exec(typed.slice(name.length));
    return typed.startsWith(name) && variant && [undefined, row.workgroup.join("x")].includes(variant[1]) &&
        (!variant[2] || variant[2].split(" ").every(setting => hasConstant(row, setting)));
}

// Whether `name` is that of `member`, or of a mixed group with it: "a + b", or "a, b (in turn)".
export function holds(name, member) {
    const [, ordered] = /^(.*) \(in turn\)$/s.exec(name) ?? [];
    return ` + ${name} + `.includes(` + ${member} + `) || `, ${ordered ?? ""}, `.includes(`, ${member}, `);
}

// What a pattern is compared with. A kernel has a list, with such names as its source file's. A render pass,
// "draw LABEL: SHADER", is also found as "draw" and by its shader.
function namesOf({name, filter_names: kernelNames, type}) {
    const [, shader] = /^draw (?:.*: )?(.*?)(?: and others)?$/s.exec(name) ?? [];
    return kernelNames ?? (type === "operations" && shader ? [name, "draw", shader] : [name]);
}

// The rows that fit one of the comma-separated patterns in `filter`, and the mixed groups that hold one of those.
export function filterRows(rows, filter) {
    const whole = filter.slice(0, LONGEST_FILTER); // also tried as one name, since a name may hold commas
    const patterns = whole.split(",").map(pattern => pattern.trim()).filter(Boolean).map(
        typed => ({typed, parts: Array.from(bytesOf(typed).matchAll(PATTERN_PART), readPart)}));
    const fits = row => namesOf(row).some(name => {
        const bytes = bytesOf(name);
        return isMeant(whole, row, name) ||
            patterns.some(({typed, parts}) => isMeant(typed, row, name) || fitsParts(parts, bytes));
    });
    if (!patterns.length)
        return [...rows];
    const isMix = row => row.type === "mixed_groups";
    const found = new Set(rows.filter(row => !isMix(row) && fits(row))), names = Array.from(found, row => row.name);
    return rows.filter(row => isMix(row) ? names.some(name => holds(row.name, name)) : found.has(row));
}
