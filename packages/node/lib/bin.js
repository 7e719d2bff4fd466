#!/usr/bin/env node
// The `netproof` command: runs the program, and passes on its signals and its exit code.
"use strict";

const { spawn } = require("node:child_process");
const { once } = require("node:events");
const { constants } = require("node:os");
const { isatty } = require("node:tty");
const { binaryPath, cannotRun, stopped } = require("./binary.js");

const CRASHES = ["SIGABRT", "SIGBUS", "SIGILL", "SIGKILL", "SIGSEGV"];

async function main() {
  const binary = binaryPath();
  const child = spawn(binary, process.argv.slice(2), { stdio: "inherit" });
  await once(child, "spawn").catch((error) => Promise.reject(cannotRun(binary, error)));

  // A terminal sends Ctrl-C to the program too, and a second one would make it skip its cleanup.
  process.on("SIGINT", () => [0, 1, 2].some(isatty) || child.kill("SIGINT"));
  process.on("SIGTERM", () => child.kill("SIGTERM"));
  process.on("SIGHUP", () => child.kill("SIGHUP"));
  // SIGKILL cannot be passed on. It closes this shell's input, and the shell then stops the program.
  const guard = spawn("/bin/sh", ["-c", 'read -r _; kill "$0"', String(child.pid)], { stdio: ["pipe", "ignore", "ignore"], detached: true });

  const [code, signal] = /** @type {[number | null, NodeJS.Signals]} */ (await once(child, "exit"));
  guard.kill("SIGKILL");
  if (CRASHES.includes(signal)) console.error(`error: ${stopped("netproof", signal, "").message}`);
  return code ?? 128 + constants.signals[signal];
}

main().then(
  (code) => (process.exitCode = code),
  (error) => {
    console.error(`error: ${error.message}`);
    process.exitCode = 2;
  },
);
