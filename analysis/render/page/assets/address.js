// Keeps what the user chose after the # of the page's address, so that a reload, Back or a link brings it back.
// A control calls remember(), and a watcher does the work. Anyone can edit an address, so watchers trust no value.

const WRITE_INTERVAL_MS = 350; // browsers refuse a page that rewrites its address more often

const readAddress = () => new URLSearchParams(location.hash.slice(1));
const watchers = [];
let chosen = readAddress(), writeTimer = null;

function addressOf(choices) {
    return Object.assign(new URL(location.href), {hash: choices.toString()}).href;
}

// The first change is written at once, and those that follow it closely are written together.
function writeAddress() {
    clearTimeout(writeTimer);
    writeTimer = null;
    if (readAddress().toString() === chosen.toString())
        return;
    history.replaceState(null, "", addressOf(chosen));
    writeTimer = setTimeout(writeAddress, WRITE_INTERVAL_MS);
}

function adopt(choices) {
    const before = chosen;
    chosen = choices;
    for (const {keys, onChange} of watchers)
        if (keys.some(key => before.get(key) !== choices.get(key)))
            onChange(...keys.map(recall));
}

// Text, or null.
const recall = key => chosen.get(key);

// Calls `onChange` with the value of a key, or with those of a list of keys: now, and whenever one changes.
export function watch(key, onChange) {
    const keys = [key].flat();
    watchers.push({keys, onChange});
    onChange(...keys.map(recall));
}

// A value of null or "" removes its key. With `isStep`, Back returns to what was chosen before.
export function remember(changes, isStep = false) {
    const choices = new URLSearchParams(chosen);
    for (const [key, value] of Object.entries(changes))
        if (value === null || value === "")
            choices.delete(key);
        else
            choices.set(key, value);
    if (choices.toString() === chosen.toString())
        return;
    if (isStep) {
        writeAddress();
        history.pushState(null, "", addressOf(choices));
    }
    adopt(choices);
    if (writeTimer === null)
        writeAddress();
}

addEventListener("popstate", () => adopt(readAddress()));
