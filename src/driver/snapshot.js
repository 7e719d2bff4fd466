// Reads a document for an agent, and acts on the elements that were read. It adds to the functions of dom.js.

import dom from "./dom.js";

/** @typedef {{text: string, is_clipped: boolean, title: string, has_more: boolean, elements: Element[]}} Survey */

const INTERACTIVE = `a[href], button, input, select, textarea, summary, [onclick], [tabindex]:not([tabindex^="-"]),
  [contenteditable]:not([contenteditable=false]), [role=button], [role=checkbox], [role=combobox], [role=link],
  [role=menuitem], [role=option], [role=radio], [role=switch], [role=tab], [role=textbox]`;
/** Their children are not drawn, or are a field's value. */
const WITHOUT_TEXT = "head, script, style, noscript, iframe, textarea";
const ROLES = new Map(
  Object.entries({
    a: "link",
    button: "button",
    checkbox: "checkbox",
    file: "button",
    image: "button",
    number: "spinbutton",
    radio: "radio",
    range: "slider",
    reset: "button",
    search: "searchbox",
    select: "combobox",
    submit: "button",
    summary: "button",
  }),
);
const MAX_LABEL_LENGTH = 8192;
const MAX_OPTIONS = 100;
const WITHOUT_VALUE = ["button", "checkbox", "file", "image", "radio", "reset", "submit"];
const PASSWORDS = `[type=password], [autocomplete~=current-password i], [autocomplete~=new-password i]`;
/** Marks a field whose value is never read. A property set in this world is out of the page's sight. */
const CONCEALED = Symbol.for("concealed");

/**
 * A label that is too long is left out whole. Cut here, it could end in half a secret, which nobody would recognize.
 * @param {string} label
 */
function whole(label) {
  return label.length > MAX_LABEL_LENGTH ? "" : label;
}

/**
 * The text as it is in the DOM, with a line break around each block. Styles such as `text-transform` are not applied,
 * so that a secret in it can still be found.
 * @param {Node} root
 * @param {(element: Element) => void} [visit] Called with each element that is displayed.
 */
function textOf(root, visit) {
  let text = "";
  /** @type {({node: Node, isVisible: boolean} | "\n")[]} */
  const pending = [{ node: root, isVisible: true }];
  for (let next = pending.pop(); next; next = pending.pop()) {
    if (next === "\n") text += next;
    else if (next.node instanceof Text) text += next.isVisible ? next.node.data : "";
    else if (next.node instanceof Element) {
      const element = next.node;
      const { display, visibility } = getComputedStyle(element);
      if (display !== "contents" && !element.checkVisibility()) continue;
      visit?.(element);
      if (element instanceof HTMLBRElement || !/^(inline|contents)$/.test(display)) {
        text += "\n";
        pending.push("\n");
      }
      const isVisible = visibility === "visible";
      for (const node of drawnChildren(element).toReversed()) pending.push({ node, isVisible });
    }
  }
  return text;
}

/** @param {Element} element */
function drawnChildren(element) {
  if (element.matches(WITHOUT_TEXT)) return [];
  if (element instanceof HTMLSelectElement) return [...element.options].map(({ text }) => new Text(`${text}\n`));
  if (element instanceof HTMLDetailsElement && !element.open) return [...element.querySelectorAll(":scope > summary")];
  return dom.childrenOf(element);
}

/** @param {Element} element */
function roleOf(element) {
  const isInput = element instanceof HTMLInputElement;
  const takesText = isInput || element.matches("textarea, :read-write");
  const implied = ROLES.get(isInput ? element.type : element.localName) ?? (takesText ? "textbox" : "generic");
  return element.getAttribute("role") || implied;
}

/**
 * Never what was typed into a field.
 * @param {Element} element
 */
function nameOf(element) {
  const root = /** @type {Document | ShadowRoot} */ (element.getRootNode());
  const ids = element.getAttribute("aria-labelledby")?.split(/\s+/) ?? [];
  const isInput = element instanceof HTMLInputElement;
  const isField = isInput || element instanceof HTMLSelectElement || element instanceof HTMLTextAreaElement;
  const names = [
    ids.map((id) => root.getElementById(id)?.textContent).join(" "),
    element.getAttribute("aria-label"),
    isField ? [...(element.labels ?? [])].map((label) => textOf(label)).join(" ") : textOf(element),
    isInput && element.matches("[type=button], [type=reset], [type=submit]") ? element.value : "",
    ...["alt", "placeholder", "title", "name"].map((attribute) => element.getAttribute(attribute)),
    element.querySelector("img[alt]")?.getAttribute("alt"),
  ];
  return names.find((name) => name?.trim()) ?? "";
}

/**
 * The result stays in this world, where the page cannot reach it.
 * @param {number} maxLength
 * @param {number} maxElements
 * @returns {Survey}
 */
function survey(maxLength, maxElements) {
  /** @type {Element[]} */
  const elements = [];
  const text = textOf(document.documentElement ?? document, (element) => {
    if (elements.length <= maxElements && element.matches(INTERACTIVE) && dom.boxOf(element)) elements.push(element);
  });
  return {
    text: text.slice(0, maxLength),
    is_clipped: text.length > maxLength,
    title: whole(document.title),
    has_more: elements.length > maxElements,
    elements: elements.slice(0, maxElements),
  };
}

/**
 * A field stays concealed once it has been, because a page can have a button that shows the password.
 * @param {Element} field
 */
function isConcealed(field) {
  const isMasked = getComputedStyle(field).getPropertyValue("-webkit-text-security") !== "none";
  if (isMasked || field.matches(PASSWORDS)) Reflect.set(field, CONCEALED, true);
  return CONCEALED in field;
}

/** @param {Element} element */
function valueOf(element) {
  const isInput = element instanceof HTMLInputElement && !WITHOUT_VALUE.includes(element.type);
  if (!(isInput || element instanceof HTMLTextAreaElement || element instanceof HTMLSelectElement)) return undefined;
  return isConcealed(element) || element.value.length > MAX_LABEL_LENGTH ? undefined : element.value;
}

/** @param {Element} element */
function isChecked(element) {
  if (element instanceof HTMLInputElement && ["checkbox", "radio"].includes(element.type)) return element.checked;
  return element.hasAttribute("aria-checked") ? element.ariaChecked === "true" : undefined;
}

/** @param {Element} element */
function labelOf(element) {
  const options = element instanceof HTMLSelectElement ? [...element.options] : undefined;
  return {
    role: whole(roleOf(element)),
    name: whole(nameOf(element)),
    value: valueOf(element),
    takes_lines: element instanceof HTMLTextAreaElement,
    checked: isChecked(element),
    disabled: dom.isDisabled(element),
    options: options?.slice(0, MAX_OPTIONS).map((option) => ({
      value: whole(option.value),
      label: whole(option.label),
      selected: option.selected && !isConcealed(element),
      disabled: option.matches(":disabled"),
    })),
    has_more_options: (options?.length ?? 0) > MAX_OPTIONS,
  };
}

/** @param {Survey} surveyed */
function describe(surveyed) {
  return { ...surveyed, elements: surveyed.elements.map(labelOf) };
}

/** @param {Element} element */
function isHere(element) {
  return element.isConnected && element.ownerDocument === document;
}

/**
 * @param {Survey} surveyed
 * @param {number} index
 */
function elementAt({ elements }, index) {
  return isHere(elements[index]) ? elements[index] : "Removed";
}

/**
 * Scrolls the documents around a frame too, which the frame cannot see.
 * @param {Element} element
 */
function reveal(element) {
  element.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
}

/**
 * Where a point of a frame's viewport is in this one, if a click there reaches the frame.
 * @param {HTMLElement} frame
 * @param {{x: number, y: number}} point
 */
function outOfFrame(frame, point) {
  const box = frame.getBoundingClientRect();
  const { paddingLeft, paddingTop } = getComputedStyle(frame);
  const x = box.left + ((frame.clientLeft + parseFloat(paddingLeft) + point.x) * box.width) / frame.offsetWidth;
  const y = box.top + ((frame.clientTop + parseFloat(paddingTop) + point.y) * box.height) / frame.offsetHeight;
  if (!Number.isFinite(x + y)) return "Hidden";
  const root = /** @type {Document | ShadowRoot} */ (frame.getRootNode());
  return root.elementFromPoint(x, y) === frame ? { x, y } : "Covered";
}

/** @param {HTMLElement} element */
function takeFocus(element) {
  if (dom.isDisabled(element)) return "Disabled";
  element.focus();
  return /** @type {Document | ShadowRoot} */ (element.getRootNode()).activeElement === element || "Unfocused";
}

/** "null" in a sandboxed document, whatever its URL. */
function ownOrigin() {
  return { origin: self.origin };
}

/**
 * Focuses and types in one task. Keyboard input would go to whichever frame or document had the focus by then.
 * @param {Element} element
 * @param {string} value
 */
function fillInPlace(element, value) {
  // The page may cut or reformat the value, and it would then no longer be recognized.
  Reflect.set((element instanceof HTMLLabelElement && element.control) || element, CONCEALED, true);
  const isToBeTyped = dom.beginInput(element, value);
  if (isToBeTyped !== true) return isToBeTyped;
  if (!isHere(element)) return "Removed";
  return document.execCommand("insertText", false, value) || "Unfocused";
}

export default { ...dom, describe, elementAt, fillInPlace, outOfFrame, ownOrigin, reveal, survey, takeFocus, textOf };
