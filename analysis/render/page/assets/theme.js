// The light or dark theme: the system's, until the user switches it. Paper is always light.
import {byId} from "./dom.js";

// `onChange` takes whether the page is about to be printed, and must then draw at once.
export function connectTheme(onChange) {
    const wish = matchMedia("(prefers-color-scheme: dark)");
    let isDark = wish.matches, isPrinting = false;
    const apply = () => {
        document.documentElement.dataset.theme = isDark && !isPrinting ? "dark" : "light";
        byId("theme").setAttribute("aria-pressed", isDark);
        onChange(isPrinting);
    };
    const on = (target, type, change) => target.addEventListener(type, () => {
        change();
        apply();
    });
    apply();
    on(wish, "change", () => isDark = isPrinting ? isDark : wish.matches);
    on(byId("theme"), "click", () => isDark = !isDark);
    on(window, "beforeprint", () => isPrinting = true);
    on(window, "afterprint", () => isPrinting = false);
}
