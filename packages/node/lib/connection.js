// Requests to a broker and its replies, as lines of JSON on a socket.
"use strict";

const { connect } = require("node:net");
const { NetproofError } = require("./error.js");

/** The longest wait that the broker allows. */
const REPLY_TIMEOUT_MS = 60_000;
/** A broker that works replies in time, even if only to say that the time is up. */
const SILENCE_TIMEOUT_MS = REPLY_TIMEOUT_MS + 10_000;

/**
 * @param {string} path The broker's socket.
 * @param {(cause: string) => Promise<Error>} explainLoss Gives the error of each call that will get no reply.
 * @returns {(action: string, params: object) => Promise<any>}
 */
function connectToBroker(path, explainLoss) {
  const socket = connect(path);
  /** @type {Map<number, {resolve: (result: unknown) => void, reject: (error: Error) => void}>} */
  const waiting = new Map();
  let lastId = 0;
  let cause = "the broker has closed";

  socket.on("error", (error) => (cause = `the broker's socket failed (${error.message})`));
  const lost = new Promise((resolve) => socket.on("close", resolve)).then(() => explainLoss(cause));
  lost.then((error) => waiting.forEach(({ reject }) => reject(error)));
  onLines(socket, (line) => {
    const { id, result, error, code } = JSON.parse(line);
    const caller = waiting.get(id);
    waiting.delete(id);
    // A refusal with no id, such as `too_large`, comes just before the broker hangs up.
    if (!caller) cause = error ?? cause;
    else if (code) caller.reject(new NetproofError(code, error));
    else caller.resolve(result);
  });

  return async (action, params) => {
    if (!socket.writable) throw await lost;
    const id = ++lastId;
    socket.write(`${JSON.stringify({ id, type: "control", action, params, timeoutMs: REPLY_TIMEOUT_MS })}\n`);
    const timer = setTimeout(() => socket.destroy(new Error(`no reply to ${action}`)), SILENCE_TIMEOUT_MS);
    return new Promise((resolve, reject) => waiting.set(id, { resolve, reject })).finally(() => clearTimeout(timer));
  };
}

/**
 * Not `readline`, which also splits at U+2028: a JSON string may hold that.
 * @param {import("node:stream").Readable} stream
 * @param {(line: string) => void} handle
 */
function onLines(stream, handle) {
  let unfinished = "";
  stream.setEncoding("utf8").on("data", (/** @type {string} */ text) => {
    const lines = text.split("\n");
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop() ?? "";
    lines.forEach(handle);
  });
}

module.exports = { connectToBroker, onLines };
