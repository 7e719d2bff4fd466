// A `netproof broker` that belongs to this process.
"use strict";

const { spawn } = require("node:child_process");
const { once } = require("node:events");
const { binaryPath, cannotRun, stopped } = require("./binary.js");
const { binaries } = require("./checks.js");
const { connectToBroker, onLines } = require("./connection.js");
const { NetproofError } = require("./error.js");
const { recorder } = require("./record.js");

const KEPT_STDERR_CHARS = 4096;
const STOP_TIMEOUT_MS = 20_000;

/** @type {typeof import("netproof").startBroker} */
async function startBroker({ binary = binaryPath(), args = [] } = {}) {
  // Only this process holds the pipe, so the broker and its browser end with it, even after a SIGKILL.
  const child = spawn(binary, ["broker", "--until-stdin-closes", ...args], { stdio: "pipe" });
  await once(child, "spawn").catch((error) => Promise.reject(cannotRun(binary, error)));

  let stderr = "";
  child.stderr.setEncoding("utf8").on("data", (text) => (stderr = (stderr + text).slice(-KEPT_STDERR_CHARS)));
  const exited = once(child, "close").then(([code, signal]) => stopped("netproof broker", code ?? signal, stderr));
  const close = async () => {
    child.stdin.destroy();
    const timer = setTimeout(() => child.kill("SIGKILL"), STOP_TIMEOUT_MS);
    await exited;
    clearTimeout(timer);
  };
  const explainLoss = async (/** @type {string} */ cause) => {
    await close();
    const crash = child.exitCode === 0 ? "" : `. ${(await exited).message}`;
    return new NetproofError("stopped", `${cause}, and its open windows are lost${crash}`);
  };

  try {
    const socketPath = await new Promise((resolve, reject) => {
      onLines(child.stdout, (line) => resolve(line.replace(/^listening on | cdpUrl=\S+$/g, "")));
      exited.then(reject);
    });
    const control = connectToBroker(socketPath, explainLoss);
    const { cdpUrl, extensionId } = await control("describe", {});
    let windows = 0;
    /** @type {import("netproof").Broker["start"]} */
    const start = (params = {}) => control("capture-start", { ...params, id: params.id ?? `window-${++windows}` });
    const asOwn = (/** @type {import("netproof").Summary} */ summary) => {
      binaries.set(summary, binary);
      return summary;
    };
    /** @type {import("netproof").Broker["end"]} */
    const end = (id, { canaries } = {}) => control("capture-end", { id, canaries }).then(asOwn);
    /** @type {import("netproof").Broker["finish"]} */
    const finish = (id, tabs, { canaries } = {}) => control("capture-finish", { id, tabs, canaries }).then(asOwn);
    /** @type {import("netproof").Broker["giveCanaries"]} */
    const giveCanaries = (id, canaries) => control("capture-give", { id, canaries });
    /** @type {import("netproof").Broker["restartWorker"]} */
    const restartWorker = () => control("restart-worker", {});
    /** @type {import("netproof").Broker["untilAct"]} */
    const untilAct = (id) => control("capture-until-act", { id });
    /** @type {import("netproof").Broker["planProof"]} */
    const planProof = (options) =>
      control("plan-proof", { ...options, frontEnd: "node" }).catch((error) => {
        throw error.code === "invalid_request" ? new NetproofError("invalid", error.message) : error;
      });
    const { record, prove } = recorder(async (params) => {
      const { id } = await start(params);
      return { end: (finishes) => (finishes ? finish(id) : end(id)), give: (canaries) => giveCanaries(id, canaries) };
    }, planProof);
    return { cdpUrl, extensionId, start, end, finish, giveCanaries, restartWorker, untilAct, planProof, record, prove, close };
  } catch (error) {
    await close();
    throw error;
  }
}

module.exports = { startBroker };
