// Explains a term where it stands: under the pointer, at a tap, or when the keyboard reaches it.
import {byId, element} from "./dom.js";
import {WORD_MEANINGS} from "./glossary.js";

const MEANING_MARGIN = 8;
const ANY_TERM = new RegExp(Object.keys(WORD_MEANINGS).map(word => `(?<![\\w-])(${word})(?![\\w-])`).join("|"), "g");
let explainedNow = null;

function placeMeaning() {
    const tip = byId("meaning"), {clientWidth, clientHeight} = document.documentElement;
    tip.hidden = !explainedNow?.isConnected;
    if (tip.hidden)
        return;
    const {left, top, bottom} = explainedNow.getBoundingClientRect();
    tip.textContent = explainedNow.getAttribute("aria-description");
    tip.style.left = "0";
    const {width, height} = tip.getBoundingClientRect();
    tip.style.left = `${Math.max(MEANING_MARGIN, Math.min(left, clientWidth - width - MEANING_MARGIN))}px`;
    tip.style.top = `${bottom + height + MEANING_MARGIN < clientHeight ? bottom + 4 : top - height - 4}px`;
}

function explain(target) {
    explainedNow = target?.closest?.(".term");
    placeMeaning();
}

// Gives any element a meaning. Without one, it stays as it is.
export function explained(target, meaning) {
    if (meaning) {
        target.classList.add("term");
        target.setAttribute("aria-description", meaning);
    }
    return target;
}

// Words with a meaning, which the keyboard can reach.
export const term = (words, meaning, kind = "span") =>
    Object.assign(explained(element(kind, words), meaning), {tabIndex: 0});

// The text as nodes. Each term is marked the first time that it stands, and is then added to the set `seen`.
export function withTerms(text, seen) {
    const meanings = Object.values(WORD_MEANINGS), nodes = [];
    let done = 0;
    for (const match of text.matchAll(ANY_TERM)) {
        const meaning = meanings[match.indexOf(match[0], 1) - 1];
        if (seen.has(meaning))
            continue;
        seen.add(meaning);
        nodes.push(text.slice(done, match.index), term(match[0], meaning));
        done = match.index + match[0].length;
    }
    return [...nodes, text.slice(done)];
}

for (const type of ["click", "focusin"])
    addEventListener(type, event => explain(event.target));
addEventListener("pointermove", event => event.pointerType === "mouse" && explain(event.target));
addEventListener("focusout", () => explain(null));
addEventListener("keydown", event => event.key === "Escape" && explain(null));
addEventListener("scroll", placeMeaning, {capture: true, passive: true});
