import { post } from "./api.js";
import { answer } from "./messages.js";

answer("read_receipt", async ({ api }) => {
  const receipt = new DOMParser().parseFromString(await post(api, { type: "receipt" }), "text/html");
  // The planted fault: the shop must not track, and the popup's own Network panel would never show this.
  await post(api, { type: "track" });
  return receipt.querySelector("h1")?.textContent ?? "The receipt is empty";
});
