// The top of the page: the score, how the window was spent, the findings and the notes.
import {byId, element, swatch, toned} from "./dom.js";
import {formatMany, formatPercent} from "./format.js";
import {CAUSE_MEANINGS, SCORE_MEANING, TAG_MEANINGS, WORD_MEANINGS} from "./glossary.js";
import {term, withTerms} from "./terms.js";
import {lineElement, lineText, partElements, spanElements} from "./words.js";

// The title's first line starts with the program's name, and goes on to its devices.
function showHeader({words, vklap_version: version}) {
    const [firstLine = [["bold", "Empty run"]], ...counts] = words.title, [[, program], ...devices] = firstLine;
    byId("program").append(program, element("span.quiet", lineText(devices)));
    byId("setting").append(...counts.flatMap(line => spanElements(line, new Set())));
    byId("version").append(`Made by vklap ${version}`);
    document.title = `${program} – vklap`;
}

function showSplit({causes, window_ns: windowNs, findings}) {
    for (const [cause, ns] of Object.entries(causes).filter(([, ns]) => ns > 0).sort((a, b) => b[1] - a[1])) {
        const key = cause.replace(/_ns$/, ""), share = ns / windowNs;
        const title = findings.find(({kind}) => kind === key)?.title;
        const meaning = CAUSE_MEANINGS[key] ??
            (title ? `${title}: see the finding below.` : "A finding that was allowed. It is hidden, and still costs points.");
        byId("split-bar").append(toned(element("span"), key, share));
        byId("split-parts").append(element("li", swatch(key), term(key.replaceAll("_", " "), meaning), " ",
                                           element("span.quiet", formatPercent(share))));
    }
}

function showScore(model) {
    const {score, findings, words} = model, seen = new Set();
    byId("standing").append(...partElements([...words.score, ...findings.length ? [] : words.findings_heading], null, seen));
    byId("dial").hidden = byId("split").hidden = score === null || model.empty !== null;
    if (byId("dial").hidden)
        return;
    const [, [tone]] = words.score[0]; // the style in which the text shows the figure
    byId("score").textContent = score.toFixed(0);
    toned(byId("dial"), tone).style.setProperty("--score", score);
    byId("score-meaning").append(...withTerms(SCORE_MEANING, seen));
    showSplit(model);
}

// A click anywhere picks it, except that a finger on a term only asks what that means. Its title serves the keyboard.
function findingElement(finding, lines, onPick) {
    const {title, kind, priority, points, lost_ns: lostNs} = finding, seen = new Set();
    const item = element("li.finding",
        element("p.head", lostNs && swatch(kind), element("button.plain", element("strong", title)), " ",
                term(lostNs ? priority : "advice", WORD_MEANINGS.priority, "span.tag.priority"), " ",
                term(kind, TAG_MEANINGS.kind, "span.tag"), " ",
                lostNs && element("strong.cost", ...withTerms(`−${points.toFixed(points < 1.5 ? 1 : 0)} points`, seen))),
        ...lines.map(line => element("p.detail", ...spanElements(line, seen))));
    item.tabIndex = -1; // or the browser would take a click for a key, and draw a focus ring
    item.addEventListener("click", ({pointerType, target}) => {
        if (pointerType !== "touch" || !target.closest(".term"))
            onPick(finding, item);
    });
    return toned(item, priority);
}

function showFindings({findings, words}, onPick) {
    byId("findings").hidden = !findings.length;
    byId("finding-list").append(...findings.map((finding, i) => findingElement(finding, words.findings[i], onPick)));
}

// What may mislead stands at the top, unless the score's lines have said it.
function showNotes({notes, words, omitted_notes: omitted}) {
    const said = words.score.map(lineText).join("\n"), seen = new Set();
    const item = (label, text) => element("li", lineElement([["bold", label], ["plain", ` ${text}`]], seen));
    for (const {key, text, is_warning: isWarning} of notes.filter(note => !said.includes(note.text))) {
        if (key === "cpu_device")
            byId("warnings").prepend(item("Note:", text));
        else
            byId(isWarning ? "warnings" : "notes").append(item(isWarning ? "Warning:" : "Note:", text));
    }
    if (omitted)
        byId("warnings").append(item("Warning:", `${formatMany(omitted, "more note")} did not fit in this page.`));
}

// `onPick` takes a finding that the user wants to see on the timeline, and its element.
export function showSummary(model, onPick) {
    showHeader(model);
    showScore(model);
    showFindings(model, onPick);
    showNotes(model);
}
