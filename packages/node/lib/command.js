// Runs the subcommands of netproof that read files.
"use strict";

const { spawnSync } = require("node:child_process");
const { mkdtempSync, rmSync, writeFileSync } = require("node:fs");
const { tmpdir } = require("node:os");
const { join } = require("node:path");
const { binaryPath, cannotRun, stopped } = require("./binary.js");
const { NetproofError } = require("./error.js");

const TIMEOUT_MS = 120_000;
const MAX_OUTPUT_BYTES = 64 << 20;
const EXIT_INVALID = 2;

/**
 * It does not yield, so a test cannot end before a check that it forgot to await.
 * @param {string} command
 * @param {(string | {name: string, json: unknown})[]} args An object stands for a temporary file that holds its JSON.
 * @param {string} [binary]
 */
function run(command, args, binary = binaryPath()) {
  const folder = mkdtempSync(join(tmpdir(), "netproof-"));
  try {
    const words = args.map((arg) => {
      if (typeof arg === "string") return arg;
      writeFileSync(join(folder, arg.name), JSON.stringify(arg.json));
      return join(folder, arg.name);
    });
    const limits = { timeout: TIMEOUT_MS, maxBuffer: MAX_OUTPUT_BYTES };
    const { error, status, signal, stdout, stderr } = spawnSync(binary, [command, ...words], { encoding: "utf8", ...limits });
    if (error && !signal) throw cannotRun(binary, error);
    if (status === EXIT_INVALID) throw new NetproofError("invalid", stderr.replaceAll(`${folder}/`, "").replace(/^error: /, "").trim());
    return { status, stdout, crash: () => stopped(`netproof ${command}`, status ?? signal, stderr) };
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

module.exports = { run };
