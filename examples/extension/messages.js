// How the popup, the service worker and the offscreen document ask each other for work.

/** @typedef {{task: "add_to_cart" | "checkout" | "read_receipt", api: string, item?: string}} Message */
/** @typedef {{text: string} | {error: string}} Reply */

/**
 * @param {Message} message
 * @returns {Promise<string>} A line for the shopper.
 */
export async function ask(message) {
  /** @type {Reply} */
  const reply = await chrome.runtime.sendMessage(message);
  if ("error" in reply) throw new Error(reply.error);
  return reply.text;
}

/**
 * @param {Message["task"]} task
 * @param {(message: Message) => Promise<string>} work
 */
export function answer(task, work) {
  chrome.runtime.onMessage.addListener((/** @type {Message} */ message, _sender, reply) => {
    if (message.task !== task) return false;
    work(message).then(
      (text) => reply({ text }),
      (error) => reply({ error: error.message }),
    );
    // Keeps the channel open for the reply.
    return true;
  });
}
