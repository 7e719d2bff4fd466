// Answers a recipe's queries about one document, and scrolls it. It adds to the functions of snapshot.js.

import dom from "./snapshot.js";

/** @typedef {{locator: import("./dom.js").Locator, texts: string[], needs_area: boolean}} Query */

/**
 * @param {Query} query
 * @param {Element} element
 */
function hasTexts({ texts }, element) {
  const shown = texts.length > 0 ? dom.squeeze(dom.textOf(element)) : "";
  return texts.every((text) => shown.includes(dom.squeeze(text)));
}

/**
 * @param {Query} query
 * @param {Element} element
 */
function isDrawn({ needs_area }, element) {
  return dom.boxOf(element) !== undefined || (!needs_area && element.checkVisibility());
}

/**
 * What this document has for a query, as a `Sighting` (query.rs).
 * @param {Query} query
 */
function look(query) {
  const located = dom.matching(query.locator);
  if (typeof located === "string") return located;
  const matches = located.filter(({ element }) => hasTexts(query, element));
  return {
    is_located: located.length > 0,
    count: matches.length,
    visible_rank: matches.find(({ element }) => isDrawn(query, element))?.rank,
    is_enabled: matches.length > 0 && !dom.isDisabled(matches[0].element),
  };
}

/** @param {Query} query */
function find(query) {
  const matches = dom.matching(query.locator);
  if (typeof matches === "string") return matches;
  return matches.find(({ element }) => isDrawn(query, element))?.element ?? (matches.length > 0 ? "Hidden" : "Missing");
}

/** @param {Element} element */
function hasBox(element) {
  return dom.boxOf(element) !== undefined;
}

/**
 * Scrolls the document. Many apps keep that still, and then their largest pane that scrolls stands for it.
 * @param {"Up" | "Down" | "Left" | "Right"} direction
 * @param {number | null} pixels By default, as much as is in view.
 */
function scroll(direction, pixels) {
  const isVertical = direction === "Up" || direction === "Down";
  const inView = (/** @type {Element} */ pane) => (isVertical ? pane.clientHeight : pane.clientWidth);
  const overflows = (/** @type {Element} */ pane) => (isVertical ? pane.scrollHeight : pane.scrollWidth) > inView(pane);
  const scrolls = (/** @type {Element} */ pane) =>
    overflows(pane) && hasBox(pane) && /auto|scroll/.test(getComputedStyle(pane)[isVertical ? "overflowY" : "overflowX"]);
  const area = (/** @type {Element} */ pane) => pane.clientWidth * pane.clientHeight;
  const root = document.scrollingElement;
  const panes = root && overflows(root) ? [root] : dom.elementsIn(document).filter(scrolls);
  const pane = panes.sort((one, other) => area(other) - area(one)).at(0);
  if (!pane) return;
  const distance = (pixels ?? inView(pane)) * (direction === "Up" || direction === "Left" ? -1 : 1);
  pane.scrollBy({ [isVertical ? "top" : "left"]: distance, behavior: "instant" });
}

export default { ...dom, find, hasBox, look, scroll };
