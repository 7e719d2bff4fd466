// The wallet, in the service worker. It has no keys, and its transaction is only a placeholder.

import { callByHttp, callBySocket } from "./chain.js";
import { answer } from "./messages.js";

/** @typedef {{chain: import("./chain.js").Chain, recipient: string, amount: string}} Payment */

const SIGNED_TRANSACTION = "0x02f8";

/**
 * Opens the approval window, and settles once it has closed. To close it without an answer is to reject.
 * @param {Record<string, string>} details
 * @returns {Promise<boolean>}
 */
async function isApproved(details) {
  const url = chrome.runtime.getURL(`approval.html?${new URLSearchParams({ ...details, id: crypto.randomUUID() })}`);
  let approved = false;
  /** @type {(message: {approved?: boolean}, sender: chrome.runtime.MessageSender, reply: () => void) => undefined} */
  const hear = (message, sender, reply) => {
    if (sender.url !== url) return;
    approved = message.approved === true;
    reply();
  };
  chrome.runtime.onMessage.addListener(hear);
  const opened = await chrome.windows.create({ url, type: "popup", width: 380, height: 320 });
  await new Promise((resolve) => {
    chrome.windows.onRemoved.addListener(function closed(id) {
      if (id !== opened?.id) return;
      chrome.windows.onRemoved.removeListener(closed);
      resolve(undefined);
    });
  });
  chrome.runtime.onMessage.removeListener(hear);
  return approved;
}

/**
 * A transaction that the node does not take is tried again by an alarm, which outlives the worker.
 * @param {import("./chain.js").Chain} chain
 */
async function putInOutbox(chain) {
  await chrome.storage.local.set({ outbox: chain });
  await chrome.alarms.create("outbox", { delayInMinutes: 1 });
}

async function sendOutbox() {
  /** @type {{outbox?: import("./chain.js").Chain}} */
  const { outbox } = await chrome.storage.local.get("outbox");
  if (!outbox) return;
  const hash = await callByHttp(outbox, "eth_sendRawTransaction", [SIGNED_TRANSACTION]);
  await chrome.storage.local.remove("outbox");
  return hash;
}

chrome.alarms.onAlarm.addListener(({ name }) => {
  if (name === "outbox") sendOutbox();
});

answer("pay", async ({ payment: { chain, recipient, amount } }) => {
  const gas = await callByHttp(chain, "eth_estimateGas", [{ to: recipient }]);
  const price = await callBySocket(chain, "eth_gasPrice", []);
  const fee = `${Number(gas) * Number(price)} wei`;
  if (!(await isApproved({ recipient, amount, fee }))) return "Rejected";
  await putInOutbox(chain);
  return `Sent as ${await sendOutbox()}`;
});
