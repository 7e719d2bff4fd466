// How the parts of the extension ask each other for work.

/**
 * What comes with each task.
 * @typedef {object} Tasks
 * @property {{api: string, item: string}} add_to_cart
 * @property {{api: string}} checkout
 * @property {{api: string}} read_receipt
 * @property {{api: string}} create_wallet
 * @property {{}} refresh
 * @property {{}} opt_out
 * @property {{payment: import("./wallet.js").Payment}} pay
 */
/** @typedef {{text: string} | {error: string}} Reply */

/**
 * @template {keyof Tasks} Task
 * @param {{task: Task} & Tasks[Task]} message
 * @returns {Promise<string>} A line for the user.
 */
export async function ask(message) {
  /** @type {Reply} */
  const reply = await chrome.runtime.sendMessage(message);
  if ("error" in reply) throw new Error(reply.error);
  return reply.text;
}

/**
 * @template {keyof Tasks} Task
 * @param {Task} task
 * @param {(message: Tasks[Task]) => Promise<string>} work
 */
export function answer(task, work) {
  chrome.runtime.onMessage.addListener((message, _sender, reply) => {
    if (message.task !== task) return false;
    work(message).then(
      (text) => reply({ text }),
      (error) => reply({ error: error.message }),
    );
    // Keeps the channel open for the reply.
    return true;
  });
}
