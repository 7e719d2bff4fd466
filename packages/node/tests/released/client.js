// A client for `netproof broker` that needs only Node's own modules.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { connect } from "node:net";

/**
 * @typedef {object} WindowParams
 * @property {string} id
 * @property {string[]} [urlIncludes]
 * @property {string[]} [urlExcludes]
 * @property {string[]} [methods]
 * @property {string[]} [bodyJsonFields]
 * @property {string} [typeField]
 * @property {number} [maxRequests]
 * @property {number} [maxDurationMs]
 * @property {boolean} [ignoreUnload]
 */

/**
 * @typedef {object} RequestRecord
 * @property {number} elapsedMs
 * @property {string} method
 * @property {string} host
 * @property {string} path
 * @property {number | null} [status]
 * @property {Record<string, string | number | boolean | null>} [body]
 * @property {"witness"} [source]
 */

/**
 * The keys that tests read most. config/summary.schema.json has them all.
 * @typedef {object} Summary
 * @property {string} id
 * @property {"complete" | "partial" | "unavailable"} status
 * @property {RequestRecord[]} requests
 * @property {number} totalRequests
 * @property {Record<string, number>} requestsByHost
 * @property {Record<string, number>} requestsByType
 * @property {string[]} coverageGapReasons
 * @property {string[]} unavailableReasons
 */

/**
 * @typedef {object} Broker
 * @property {string | null} cdpUrl Where to connect to the browser. A mobile device has none.
 * @property {(params: WindowParams) => Promise<{id: string, status: "started"}>} start Await it before you act.
 * @property {(id: string) => Promise<Summary>} end
 * @property {() => Promise<void>} close Stops the broker and a browser that it launched. Open windows are lost.
 */

/** The longest wait that the broker allows. It always replies within it, so the client needs no timer. */
const REPLY_TIMEOUT_MS = 60_000;
const KEPT_STDERR_CHARS = 4096;

export class BrokerError extends Error {
  name = "BrokerError";

  /**
   * @param {string} code One of the broker's error codes, such as `not_open`.
   * @param {string} message
   */
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

/**
 * Starts a broker, which launches a Chromium unless `args` name another device.
 * @param {{binary?: string, args?: string[]}} [options] The netproof program, and flags for `netproof broker`.
 * @returns {Promise<Broker>}
 */
export async function startBroker({ binary = "netproof", args = [] } = {}) {
  const child = spawn(binary, ["broker", ...args], { stdio: ["ignore", "pipe", "pipe"] });
  await once(child, "spawn").catch((error) => {
    throw new BrokerError("stopped", `cannot run ${binary} (${error.code}). Install netproof, and put it on PATH`);
  });

  let stderr = "";
  child.stderr.setEncoding("utf8").on("data", (text) => (stderr = (stderr + text).slice(-KEPT_STDERR_CHARS)));
  const stop = () => child.kill("SIGTERM");
  process.once("exit", stop);
  const exited = once(child, "close").then(([code, signal]) => {
    process.off("exit", stop);
    return new BrokerError("stopped", `netproof broker exited with ${code ?? signal}\n${stderr}`.trim());
  });
  const close = async () => {
    stop();
    await exited;
  };

  try {
    const socketPath = await new Promise((resolve, reject) => {
      onLines(child.stdout, (line) => resolve(line.replace(/^listening on | cdpUrl=\S+$/g, "")));
      exited.then(reject);
    });
    const control = controlsOver(connect(socketPath));
    const { cdpUrl } = await control("describe", {});
    return {
      cdpUrl,
      start: (params) => control("capture-start", params),
      end: (id) => control("capture-end", { id }),
      close,
    };
  } catch (error) {
    await close();
    throw error;
  }
}

/**
 * @param {import("node:net").Socket} socket
 * @returns {(action: string, params: object) => Promise<any>}
 */
function controlsOver(socket) {
  /** @type {Map<number, {resolve: (result: unknown) => void, reject: (error: Error) => void}>} */
  const waiting = new Map();
  let lastId = 0;
  let cause = "the broker has closed";
  const lost = () => new BrokerError("stopped", `${cause}, and its open windows are lost`);

  socket.on("error", (error) => (cause = `the broker's socket failed (${error.message})`));
  socket.on("close", () => waiting.forEach(({ reject }) => reject(lost())));
  onLines(socket, (line) => {
    const { id, result, error, code } = JSON.parse(line);
    const caller = waiting.get(id);
    waiting.delete(id);
    // A refusal with no id, such as `too_large`, comes just before the broker hangs up.
    if (!caller) cause = error ?? cause;
    else if (code) caller.reject(new BrokerError(code, error));
    else caller.resolve(result);
  });

  return (action, params) =>
    new Promise((resolve, reject) => {
      if (socket.destroyed) throw lost();
      const id = ++lastId;
      socket.write(`${JSON.stringify({ id, type: "control", action, params, timeoutMs: REPLY_TIMEOUT_MS })}\n`);
      waiting.set(id, { resolve, reject });
    });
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
