// Builds elements. Strings among the children become text nodes, never markup.

export const byId = id => document.getElementById(id);

function fillElement(result, classes, children) {
    result.classList.add(...classes);
    result.append(...children.filter(Boolean));
    return result;
}

// `kind` is a tag with any classes: "span.quiet.small". Children that are false are left out.
export function element(kind, ...children) {
    const [tag, ...classes] = kind.split(".");
    return fillElement(document.createElement(tag), classes, children);
}

export function svgElement(kind, attributes, ...children) {
    const [tag, ...classes] = kind.split("."), result = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const [name, value] of Object.entries(attributes))
        result.setAttribute(name, value);
    return fillElement(result, classes, children);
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
