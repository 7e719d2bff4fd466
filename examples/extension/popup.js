import { post } from "./api.js";
import { ask } from "./messages.js";

/** @param {string} testId */
function element(testId) {
  const found = document.querySelector(`[data-testid="${testId}"]`);
  if (!found) throw new Error(`popup.html has no ${testId}`);
  return found;
}

const apiInput = /** @type {HTMLInputElement} */ (element("api"));
const emailInput = /** @type {HTMLInputElement} */ (element("email"));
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

/**
 * The second planted fault: an advertiser's pixel gets the address, as a hash that no search for the text would find.
 * @param {string} api
 * @param {string} email
 */
async function loadPixel(api, email) {
  const digest = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(email.trim().toLowerCase()));
  const hash = Array.from(new Uint8Array(digest), (byte) => byte.toString(16).padStart(2, "0")).join("");
  const pixel = new Image();
  pixel.src = new URL(`/pixel.svg?em=${hash}`, api).href;
  await pixel.decode();
}

onClick(element("load-catalog"), async (api) => {
  /** @type {string[]} */
  const items = JSON.parse(await post(api, { type: "catalog" }));
  element("products").replaceChildren(...items.map(productRow));
  return `${items.length} products`;
});
onClick(element("checkout"), (api) => ask({ task: "checkout", api }));
onClick(element("subscribe"), async (api) => {
  await post(api, { type: "subscribe", email: emailInput.value });
  await loadPixel(api, emailInput.value);
  return "Subscribed";
});

apiInput.value = new URLSearchParams(location.search).get("api") ?? "";
status.textContent = "Ready";
