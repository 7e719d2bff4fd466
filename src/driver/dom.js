// The driver's work inside a page. A function that cannot go ahead returns the name of an `Obstacle` (error.rs).

/** @typedef {{by: "Selector" | "TestId" | "Text", value: string}} Locator */
/** @typedef {{element: Element, rank: number}} Match A lower rank is a better match. */

const TEST_ID_ATTRIBUTES = ["data-testid", "data-test-id", "data-test"];
const CONTROLS = "a[href], button, input, label, summary, [role=button], [role=link], [role=tab], [role=menuitem]";
const BUTTON_TYPES = ["button", "reset", "submit"];
const UNTYPED_TYPES = [...BUTTON_TYPES, "checkbox", "file", "image", "radio"];
const PICKER_TYPES = ["color", "date", "datetime-local", "month", "range", "time", "week"];
const MAX_TITLE_LENGTH = 4096;
const FRAME_TIMEOUT_MS = 100;

/**
 * @param {Document | ShadowRoot} root
 * @returns {Element[]} Every element, those in open shadow roots too.
 */
function elementsIn(root) {
  return [...root.querySelectorAll("*")].flatMap((element) =>
    element.shadowRoot ? [element, ...elementsIn(element.shadowRoot)] : element,
  );
}

/**
 * @param {Node} node
 * @returns {Node[]} Its children as they are drawn, through shadow roots and slots.
 */
function childrenOf(node) {
  if (node instanceof HTMLSlotElement && node.assignedNodes().length > 0) return node.assignedNodes();
  return [...((node instanceof Element && node.shadowRoot) || node).childNodes];
}

/**
 * @param {Element | null} element
 * @returns {Element[]} The element and those that it is drawn inside.
 */
function lineage(element) {
  if (!element) return [];
  const parent = element.parentNode instanceof ShadowRoot ? element.parentNode.host : element.parentElement;
  return [element, ...lineage(element.assignedSlot ?? parent)];
}

/** @param {string} text */
function squeeze(text) {
  return text.replace(/\s+/g, " ").trim();
}

/**
 * The innermost elements that hold `text`. Whole matches come first, and controls before plain text.
 * @param {string} text
 * @returns {Match[]}
 */
function withText(text) {
  const wanted = squeeze(text);
  /** @type {Match[]} */
  const found = [];
  /** @type {(node: Node) => string} */
  const read = (node) => {
    if (node instanceof Text) return node.data;
    if (!(node instanceof Element) || node.matches("head, script, style, noscript")) return "";
    if (node instanceof HTMLBRElement) return " ";
    const isButton = node instanceof HTMLInputElement && BUTTON_TYPES.includes(node.type);
    const content = isButton ? node.value : childrenOf(node).map(read).join("");
    const shown = squeeze(content);
    if (!shown.includes(wanted)) return content;
    const isControl = lineage(node).some((element) => element.matches(CONTROLS));
    // `innerText` leaves out hidden children, such as a tooltip.
    const isWhole = shown === wanted || (node instanceof HTMLElement && squeeze(node.innerText) === wanted);
    found.push({ element: node, rank: (isWhole ? 0 : 2) + (isControl ? 0 : 1) });
    // Text that has matched must not match again as part of an ancestor.
    return "\0";
  };
  childrenOf(document).forEach(read);
  return found.sort((one, other) => one.rank - other.rank);
}

/**
 * @param {Locator} locator
 * @returns {Match[] | "InvalidSelector"} The best comes first.
 */
function matching({ by, value }) {
  if (by === "Text") return withText(value);
  /** @param {Element} element */
  const fits = (element) =>
    by === "TestId" ? TEST_ID_ATTRIBUTES.some((name) => element.getAttribute(name) === value) : element.matches(value);
  try {
    return elementsIn(document).flatMap((element) => (fits(element) ? { element, rank: 0 } : []));
  } catch {
    return "InvalidSelector";
  }
}

/**
 * @param {Element} element
 * @returns {DOMRect | undefined} The first box that it draws, if it is visible.
 */
function boxOf(element) {
  const hasArea = (/** @type {DOMRect | undefined} */ box) => box && box.width > 0 && box.height > 0;
  if (element.checkVisibility({ visibilityProperty: true })) return [...element.getClientRects()].find(hasArea);
  // A slot, for one, has no box but those of its children.
  const { display, visibility } = getComputedStyle(element);
  if (display !== "contents" || visibility !== "visible") return undefined;
  const boxes = childrenOf(element).map((child) => {
    if (child instanceof Element) return boxOf(child);
    const range = new Range();
    range.selectNodeContents(child);
    return range.getClientRects()[0];
  });
  return boxes.find(hasArea);
}

/** @param {Element} element */
function nearestWithBox(element) {
  return lineage(element).find((each) => each.checkVisibility());
}

/** @param {Element} element */
function isDisabled(element) {
  const blocks = ":disabled:not(fieldset), [aria-disabled=true], [inert]";
  return lineage(element).some((each) => each.matches(blocks));
}

/**
 * @param {Element} element
 * @returns {{x: number, y: number} | undefined} The middle of its part in the viewport, if a click there reaches it.
 */
function reachablePoint(element) {
  const box = boxOf(element);
  if (!box) return undefined;
  const x = (Math.max(box.left, 0) + Math.min(box.right, innerWidth)) / 2;
  const y = (Math.max(box.top, 0) + Math.min(box.bottom, innerHeight)) / 2;
  let hit = document.elementFromPoint(x, y);
  while (hit?.shadowRoot) {
    // Slotted text counts as the host's, so what is drawn around it comes second.
    const root = hit.shadowRoot;
    const inner = root.elementsFromPoint(x, y).find((each) => root.contains(each));
    if (!inner) break;
    hit = inner;
  }
  // A click on a field's label, or anywhere on the control around some text, does the same.
  const around = lineage(element).find((each) => each.matches(CONTROLS));
  const reaches = (/** @type {Element} */ each) =>
    each === element || each === around || (each instanceof HTMLLabelElement && each.control === element);
  return hit === nearestWithBox(element) || lineage(hit).some(reaches) ? { x, y } : undefined;
}

/** @param {Element} element */
async function aim(element) {
  if (isDisabled(element)) return "Disabled";
  if (!reachablePoint(element)) {
    nearestWithBox(element)?.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
  }
  await nextFrame();
  const first = reachablePoint(element);
  await nextFrame();
  const point = reachablePoint(element);
  if (!first || !point) return boxOf(element) ? "Covered" : "Hidden";
  return Math.hypot(point.x - first.x, point.y - first.y) < 1 ? point : "Moving";
}

/**
 * Tells the page of a value that was picked and not typed. A framework's own `value` setter is not in this world,
 * so it sees the change as the user's.
 * @param {HTMLElement} field
 */
function announce(field) {
  field.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  field.dispatchEvent(new Event("change", { bubbles: true }));
  return false;
}

/**
 * @param {HTMLSelectElement} select
 * @param {string} value
 */
function choose(select, value) {
  const options = [...select.options].filter((option) => !option.matches(":disabled"));
  const option = options.find((each) => each.value === value) ?? options.find((each) => each.label === value);
  if (!option) return "NoOption";
  select.focus();
  select.selectedIndex = option.index;
  return announce(select);
}

/**
 * @param {HTMLInputElement} input
 * @param {string} value
 */
function fitsType({ type }, value) {
  if (type === "range") return value !== "" && Number.isFinite(Number(value));
  if (type !== "number" && !PICKER_TYPES.includes(type)) return true;
  const kept = Object.assign(document.createElement("input"), { type, value }).value;
  return type === "color" ? kept === value.toLowerCase() : kept !== "" || value === "";
}

/**
 * @param {Element} element
 * @param {string} value
 * @returns {boolean | string} Whether the value is still to be typed, over the text that is now selected.
 */
function beginInput(element, value) {
  const field = element instanceof HTMLLabelElement ? element.control : element;
  if (!(field instanceof HTMLElement)) return "NotAField";
  if (isDisabled(field)) return "Disabled";
  if (field instanceof HTMLSelectElement) return choose(field, value);
  const isInput = field instanceof HTMLInputElement;
  const isTextControl = isInput || field instanceof HTMLTextAreaElement;
  if (isInput ? UNTYPED_TYPES.includes(field.type) : !isTextControl && !field.isContentEditable) return "NotAField";
  if (isTextControl && field.readOnly) return "ReadOnly";
  if (isInput && !fitsType(field, value)) return "WrongFormat";
  field.focus();
  if (isInput && PICKER_TYPES.includes(field.type)) {
    field.value = value;
    return announce(field);
  }
  if (isTextControl) field.select();
  else getSelection()?.selectAllChildren(field);
  // Typing goes wherever the focus is, and a dialog may be keeping it.
  const { activeElement } = /** @type {Document | ShadowRoot} */ (field.getRootNode());
  const isInEditor = activeElement instanceof HTMLElement && activeElement.isContentEditable;
  return activeElement === field || (!isTextControl && isInEditor && activeElement.contains(field)) || "Unfocused";
}

function nextFrame() {
  return new Promise((resolve) => {
    requestAnimationFrame(resolve);
    setTimeout(resolve, FRAME_TIMEOUT_MS);
  });
}

/** Lets the tasks run that an event's handlers have queued. */
async function nextTask() {
  await nextFrame();
  await new Promise((resolve) => setTimeout(resolve));
}

function status() {
  const title = document.title.slice(0, MAX_TITLE_LENGTH);
  return { url: location.href, title, has_loaded: document.readyState === "complete" };
}

/** @param {string} hash */
function setHash(hash) {
  location.hash = hash;
}

export default {
  aim,
  beginInput,
  boxOf,
  childrenOf,
  elementsIn,
  isDisabled,
  matching,
  nextTask,
  setHash,
  squeeze,
  status,
};
