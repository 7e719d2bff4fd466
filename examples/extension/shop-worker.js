import { post } from "./api.js";
import { answer, ask } from "./messages.js";
import "./keyring.js";
import "./wallet.js";

answer("add_to_cart", async ({ api, item }) => {
  await post(api, { type: "add_to_cart", item });
  return `Added ${item}`;
});

answer("checkout", async ({ api }) => {
  await post(api, { type: "checkout" });
  // The receipt is HTML, and a service worker has no parser for it.
  if (!(await chrome.offscreen.hasDocument())) {
    await chrome.offscreen.createDocument({
      url: "offscreen.html",
      reasons: ["DOM_PARSER"],
      justification: "Reads the receipt",
    });
  }
  return ask({ task: "read_receipt", api });
});
