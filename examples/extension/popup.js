import { post } from "./api.js";
import { ask } from "./messages.js";

/** @param {string} testId */
function element(testId) {
  const found = document.querySelector(`[data-testid="${testId}"]`);
  if (!found) throw new Error(`popup.html has no ${testId}`);
  return found;
}

const apiInput = /** @type {HTMLInputElement} */ (element("api"));
const status = element("status");

/**
 * Runs `work` on each click, and shows what came of it.
 * @param {Element} button
 * @param {(api: string) => Promise<string>} work
 */
function onClick(button, work) {
  button.addEventListener("click", async () => {
    if (!URL.canParse(apiInput.value)) {
      status.textContent = "Enter the URL of the shop's API first";
      return;
    }
    status.textContent = "Working";
    status.textContent = await work(apiInput.value).catch((error) => `Failed: ${error.message}`);
  });
}

/** @param {string} item */
function productRow(item) {
  const button = document.createElement("button");
  button.textContent = "Add to cart";
  button.dataset.testid = `add-${item}`;
  onClick(button, (api) => ask({ task: "add_to_cart", api, item }));
  const row = document.createElement("li");
  row.append(item, button);
  return row;
}

onClick(element("load-catalog"), async (api) => {
  /** @type {string[]} */
  const items = JSON.parse(await post(api, { type: "catalog" }));
  element("products").replaceChildren(...items.map(productRow));
  return `${items.length} products`;
});
onClick(element("checkout"), (api) => ask({ task: "checkout", api }));

apiInput.value = new URLSearchParams(location.search).get("api") ?? "";
status.textContent = "Ready";
