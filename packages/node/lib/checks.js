// Checks on a summary, by `netproof assert`.
"use strict";

const { run } = require("./command.js");
const { NetproofError } = require("./error.js");

/** @import { Checks, Outcome, Summary } from "netproof" */

/** @type {Record<string, Outcome | undefined>} */
const OUTCOME_OF_EXIT = { 0: "passed", 1: "failed", 3: "unproven" };
const NO_CHECKS = ["id", "ignore"];
/** An empty list of allowed hosts allows none, and so does an empty baseline. */
const MAY_BE_EMPTY = ["allowedHosts", "allowed_hosts", "baseline", "ignore"];

/** @param {string} message */
const invalid = (message) => new NetproofError("invalid", message);

/**
 * Refuses what would reach netproof as no check at all, and so would pass.
 * @param {Checks} checks
 */
function withStatus(checks) {
  const json = JSON.stringify(checks ?? {}, (name, value) => {
    const isLost = value === undefined || value === null || typeof value === "function" || (typeof value === "number" && !Number.isFinite(value));
    if (isLost) throw invalid(`${name} has no value, so it would check nothing. Give it one, or leave it out`);
    return value;
  });
  const fields = JSON.parse(json);
  for (const [name, value] of Object.entries(fields)) {
    if (typeof value === "object" && Object.keys(value).length === 0 && !MAY_BE_EMPTY.includes(name)) {
      throw invalid(`${name} is empty, or is no plain list or object, so it would check nothing`);
    }
  }
  if (Object.keys(fields).every((name) => NO_CHECKS.includes(name))) throw invalid('give a check, such as { forbiddenTypes: ["order"] }');
  return "required_status" in fields ? fields : { requiredStatus: "complete", ...fields };
}

/**
 * @param {Summary} summary
 * @param {Checks} checks
 * @param {string[]} flags
 * @returns {{outcome: Outcome, output: string}}
 */
function judge(summary, checks, flags = []) {
  if (!Array.isArray(summary?.requests)) throw invalid("checks need a summary. Did you await record(...)?");
  const files = [{ name: "summary.json", json: summary }, "--checks", { name: "checks.json", json: withStatus(checks) }];
  const { status, stdout, crash } = run("assert", [...files, ...flags]);
  const outcome = OUTCOME_OF_EXIT[String(status)];
  // A program that could not start may exit with 1 too, so the code counts only beside a verdict that agrees.
  if (!outcome || !new RegExp(`^(\\{\\s*"outcome": ")?${outcome}`).test(stdout)) throw crash();
  return { outcome, output: stdout };
}

/** @type {typeof import("netproof").verdictOf} */
function verdictOf(summary, checks) {
  return JSON.parse(judge(summary, checks, ["--json"]).output);
}

/** @type {typeof import("netproof").assertPasses} */
function assertPasses(summary, checks) {
  const { outcome, output } = judge(summary, checks);
  if (outcome !== "passed") throw new NetproofError(outcome, output);
}

module.exports = { assertPasses, judge, verdictOf };
