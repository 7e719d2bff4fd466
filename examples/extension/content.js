// Carries a dapp's request to the wallet, and the wallet's reply back.

addEventListener("message", async ({ source, data }) => {
  if (source !== window || data?.to !== "wallet") return;
  const reply = await forward(data.payment).catch((error) => ({ error: error.message }));
  postMessage({ to: "dapp", ...reply }, location.origin);
});

/**
 * @param {import("./wallet.js").Payment} payment
 * @returns {Promise<import("./messages.js").Reply>}
 */
async function forward(payment) {
  // DevTools lists this request among the page's own. netproof gives it the initiator content_script.
  const { blocked } = await (await fetch(new URL("/blocklist.json", location.href))).json();
  if (blocked.includes(payment.recipient)) throw new Error("the recipient is on the blocklist");
  return chrome.runtime.sendMessage({ task: "pay", payment });
}
