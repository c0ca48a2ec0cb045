// The light or dark theme: the system's, until the user switches it. Paper is always light.
import {byId} from "./dom.js";

// `onChange` takes whether the page is about to be printed.
export function connectTheme(onChange) {
    const system = matchMedia("(prefers-color-scheme: dark)");
    let userWantsDark = null, isPrinting = false;
    const isDark = () => userWantsDark ?? system.matches;
    const apply = () => {
        document.documentElement.dataset.theme = isDark() && !isPrinting ? "dark" : "light";
        byId("theme").setAttribute("aria-pressed", isDark());
        onChange(isPrinting);
    };
    const on = (target, type, change) => target.addEventListener(type, () => {
        change();
        apply();
    });
    apply();
    system.addEventListener("change", apply);
    on(byId("theme"), "click", () => userWantsDark = !isDark());
    on(window, "beforeprint", () => isPrinting = true);
    on(window, "afterprint", () => isPrinting = false);
}
