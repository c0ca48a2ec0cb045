// Builds elements. Strings among the children become text nodes, never markup.

export const byId = id => document.getElementById(id);

// `kind` is a tag with any classes: "span.quiet.small".
export function element(kind, ...children) {
    const [tag, ...classes] = kind.split(".");
    const result = document.createElement(tag);
    result.classList.add(...classes);
    result.append(...children.filter(Boolean));
    return result;
}

// Gives an element the colour of one of the theme's variables, as --tone, and a share from 0 to 1, as --share.
export function toned(target, tone, share = 0) {
    target.style.setProperty("--tone", `var(--${tone}, var(--loss))`);
    target.style.setProperty("--share", share);
    return target;
}

export const swatch = tone => toned(element("span.swatch"), tone);

export function button(kind, onClick, ...children) {
    const result = element(`button.${kind}`, ...children);
    result.type = "button";
    result.addEventListener("click", onClick);
    return result;
}

// The children of a <dl>, from [term, value] pairs. Anything false is left out.
export function terms(pairs) {
    return pairs.filter(Boolean).flatMap(([term, value]) => [element("dt", ...[term].flat()), element("dd", value)]);
}
