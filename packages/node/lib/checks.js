// Checks on a summary, by `netproof assert`.
"use strict";

const { run } = require("./command.js");
const { NetproofError } = require("./error.js");

/** @import { Checks, Outcome, Summary } from "netproof" */

/** @type {Record<string, Outcome | undefined>} */
const OUTCOME_OF_EXIT = { 0: "passed", 1: "failed", 3: "unproven" };

/** The flag that has checks judged as those of `netproof check` are. */
const PROOF = "--proof";

/** The checks that each summary has passed, to be judged again with its tail. @type {WeakMap<Summary, Checks[]>} */
const passedChecks = new WeakMap();

/** The program that made each summary, which is also the one to judge it. @type {WeakMap<Summary, string>} */
const binaries = new WeakMap();

/** @param {string} message */
const invalid = (message) => new NetproofError("invalid", message);

/**
 * Refuses a value that JSON would drop or turn into null. netproof itself refuses every other mistake.
 * @param {Checks} checks
 */
function asJson(checks) {
  const json = JSON.stringify(checks ?? {}, (name, value) => {
    const isLost = value === undefined || typeof value === "function" || (typeof value === "number" && !Number.isFinite(value));
    if (isLost) throw invalid(`${name} has no value, so it would check nothing. Give it one, or leave it out`);
    return value;
  });
  return JSON.parse(json);
}

/**
 * @param {Summary} summary
 * @param {Checks} checks
 * @param {string[]} flags
 * @returns {{outcome: Outcome, output: string}}
 */
function judge(summary, checks, flags = []) {
  if (!Array.isArray(summary?.requests)) throw invalid("checks need a summary. Did you await record(...)?");
  const files = [{ name: "summary.json", json: summary }, "--checks", { name: "checks.json", json: asJson(checks) }];
  const { status, stdout, crash } = run("assert", [...files, "--front-end=node", ...flags], binaries.get(summary));
  const outcome = OUTCOME_OF_EXIT[String(status)];
  // A program that could not start may exit with 1 too, so the code counts only beside a verdict that agrees.
  if (!outcome || !new RegExp(`^(\\{\\s*"outcome": ")?${outcome}`).test(stdout)) throw crash();
  return { outcome, output: stdout };
}

/** @type {(summary: Summary, checks: Checks) => void} */
function notePass(summary, checks) {
  passedChecks.set(summary, [...(passedChecks.get(summary) ?? []), asJson(checks)]);
}

/**
 * The checks that passed and claim an absence. Only those have something that they do not cover.
 * @param {Summary} summary
 */
function passedAbsences(summary) {
  return (passedChecks.get(summary) ?? []).filter((checks) => verdictOf(summary, checks).checks.some(({ notCovered }) => notCovered.length > 0));
}

/** @type {typeof import("netproof").verdictOf} */
function verdictOf(summary, checks) {
  return JSON.parse(judge(summary, checks, ["--json"]).output);
}

/** @type {typeof import("netproof").assertPasses} */
function assertPasses(summary, checks) {
  const { outcome, output } = judge(summary, checks);
  if (outcome !== "passed") throw new NetproofError(outcome, output);
  notePass(summary, checks);
}

module.exports = { asJson, assertPasses, binaries, judge, notePass, passedAbsences, PROOF, verdictOf };
