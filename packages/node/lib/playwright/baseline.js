// The `netproofBaseline` option: a window over each test, checked against a file.
"use strict";

const { createHash } = require("node:crypto");
const { existsSync, mkdirSync, readFileSync, rmdirSync } = require("node:fs");
const { dirname } = require("node:path");
const { setTimeout: sleep } = require("node:timers/promises");
const { judge } = require("../checks.js");
const { run } = require("../command.js");
const { NetproofError } = require("../error.js");
const { attachReport } = require("./matcher.js");
const { fromConfigFolder } = require("./paths.js");
const Tail = require("./tail.js");

/** @import { TestInfo } from "@playwright/test" */
/** @import { Summary } from "netproof" */
/** @import { BaselineOptions } from "netproof/playwright" */

const OPTIONS = ["file", "window", "checks", "counts"];
const LOCK_TIMEOUT_MS = 30_000;
const LOCK_POLL_MS = 25;
const HOW_TO_UPDATE = "run `npx playwright test --update-snapshots`, then review and commit";

/**
 * Starts the window, and gives what finishes the visit in it and what checks it.
 * @param {true | string | BaselineOptions} option
 * @param {import("./windows.js")} windows
 * @param {TestInfo} testInfo
 */
async function recordForBaseline(option, windows, testInfo) {
  const options = option === true ? {} : typeof option === "string" ? { file: option } : option;
  const unknown = Object.keys(options).find((key) => !OPTIONS.includes(key));
  if (unknown) throw new NetproofError("invalid", `netproofBaseline has no option ${unknown}. It has ${OPTIONS.join(", ")}`);
  const path = options.file ? fromConfigFolder(options.file, testInfo) : ownFile(testInfo);
  // A file that has no names is checked with the window that it was written from, which may have read no content.
  const fieldNames = isUpdating(testInfo) || (existsSync(path) && /"field(s|Names)":/.test(readFileSync(path, "utf8")));
  const { end } = await windows.open({ id: "whole-test", fieldNames, ...Tail.WIDEST, ...options.window, tail: false });
  /** @type {Promise<Summary> | undefined} */
  let ending;
  const finish = (/** @type {string[] | null} */ tabs) => (ending ??= end(tabs));
  return {
    finish,
    async check() {
      const summary = await finish([]);
      // A test that stopped early has failed or was skipped, and its traffic is no norm.
      if (testInfo.status === "passed") await check(summary, path, options, testInfo);
    },
  };
}

/** @param {TestInfo} testInfo */
function isUpdating({ config }) {
  return config.updateSnapshots === "all" || config.updateSnapshots === "changed";
}

/**
 * @param {Summary} summary
 * @param {string} path
 * @param {BaselineOptions} options
 * @param {TestInfo} testInfo
 */
async function check(summary, path, { file, checks: more, counts }, testInfo) {
  if (isUpdating(testInfo)) {
    // A shared file has the entries of tests that are not in this run.
    const flags = [...(file || testInfo.config.updateSnapshots === "changed" ? ["--update"] : []), ...(counts ? ["--counts"] : [])];
    const { status, crash } = await alone(path, () => run("baseline", [{ name: "summary.json", json: summary }, `--out=${path}`, ...flags]));
    if (status !== 0) throw crash();
  } else if (!existsSync(path)) {
    // Playwright writes a missing snapshot. A retry would then pass against a baseline that nobody has read.
    throw new NetproofError("invalid", `there is no baseline at ${path}. To write it, ${HOW_TO_UPDATE} it`);
  }

  const checks = { ...more, baseline: path };
  const { outcome, output } = judge(summary, checks);
  if (outcome === "passed") return;
  attachReport(summary, checks);
  const remedy = /^ +failed +baseline:/m.test(output) ? `\nIf the change is meant, ${HOW_TO_UPDATE} ${path}` : "";
  throw new NetproofError(outcome, `${output}${remedy}`);
}

/**
 * Titles that differ only in punctuation or past their start would share a file without the hash.
 * @param {TestInfo} testInfo
 */
function ownFile(testInfo) {
  const titles = testInfo.titlePath.slice(1);
  const words = titles.join(" ").match(/[A-Za-z0-9]+/g) ?? ["test"];
  const hash = createHash("sha256").update(JSON.stringify(titles)).digest("hex").slice(0, 8);
  // Traffic does not depend on the system as a screenshot does, so a file from a Mac serves on Linux.
  const suffix = testInfo.snapshotSuffix;
  testInfo.snapshotSuffix = "";
  const path = testInfo.snapshotPath(`${words.join("-").slice(0, 80)}-${hash}-baseline.json`);
  testInfo.snapshotSuffix = suffix;
  return path;
}

/**
 * Workers take turns with a file, or one would overwrite what another has just added.
 * @template T
 * @param {string} path
 * @param {() => T} work
 */
async function alone(path, work) {
  const lock = `${path}.lock`;
  mkdirSync(dirname(path), { recursive: true });
  const deadline = Date.now() + LOCK_TIMEOUT_MS;
  while (!isNewFolder(lock)) {
    if (Date.now() > deadline) throw new NetproofError("timeout", `${path} is locked. If no other run is updating it, remove ${lock}`);
    await sleep(LOCK_POLL_MS);
  }
  try {
    return work();
  } finally {
    rmdirSync(lock);
  }
}

/** @param {string} path */
function isNewFolder(path) {
  try {
    mkdirSync(path);
    return true;
  } catch (error) {
    if (/** @type {NodeJS.ErrnoException} */ (error).code === "EEXIST") return false;
    throw error;
  }
}

module.exports = { recordForBaseline };
