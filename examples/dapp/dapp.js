// Asks the wallet for a payment, through its content script.

const RECIPIENT = "0x000000000000000000000000000000000000dEaD";

/** @param {string} text */
function show(text) {
  document.querySelector("[role=status]")?.replaceChildren(text);
}

document.querySelector("button")?.addEventListener("click", async () => {
  show("Waiting for the wallet");
  const chain = await (await fetch("/chain.json")).json();
  postMessage({ to: "wallet", payment: { chain, recipient: RECIPIENT, amount: "0.1 ETH" } }, location.origin);
});

addEventListener("message", ({ source, data }) => {
  if (source === window && data?.to === "dapp") show(data.text ?? `Failed: ${data.error}`);
});
