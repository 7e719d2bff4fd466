// A window's tail: what the app sends after its end, until someone acts on a page again.
"use strict";

const { randomUUID } = require("node:crypto");
const { judge, passedAbsences, verdictOf } = require("../checks.js");
const { NetproofError } = require("../error.js");
const { attachReport } = require("./matcher.js");

/** @import { Broker, Canaries, Summary, Verdict, WindowParams } from "netproof" */

/** It is a longer window with the same options, which runs beside the test's own. */
class Tail {
  /** The most that netproof allows, for a window that may last until the test ends. */
  static WIDEST = { maxRequests: 10_000, maxDurationMs: 3_600_000 };

  #broker;
  #id = `tail-${randomUUID()}`;
  /** The summary of the test's window, once that has ended. @type {Summary | undefined} */
  #window;
  /** @type {Promise<Summary> | undefined} */
  #ending;

  /** @param {Broker} broker */
  constructor(broker) {
    this.#broker = broker;
  }

  /** @param {WindowParams} params */
  async start(params) {
    await this.#broker.start({ ...params, ...Tail.WIDEST, id: this.#id });
  }

  /** @param {Canaries} canaries */
  give(canaries) {
    return this.#broker.giveCanaries(this.#id, canaries);
  }

  /** @param {Summary} window */
  async follow(window) {
    this.#window = window;
    if (!this.#ending) await this.#broker.untilAct(this.#id);
  }

  hasBegun() {
    return this.#window !== undefined;
  }

  /** Whether it is still open, and a check depends on what it will hold. */
  isAwaited() {
    return !this.#ending && this.#absences().length > 0;
  }

  /** @param {string[] | null} tabs Those whose visit is finished first, unless someone has acted. With `null` it is all. */
  end(tabs = []) {
    return (this.#ending ??= this.#broker.finish(this.#id, tabs));
  }

  /** Throws if an absence that passed on the window does not hold with the tail. */
  async judgeAgain() {
    for (const checks of this.#absences()) {
      const window = /** @type {Summary} */ (this.#window);
      const whole = { ...(await this.end()), id: window.id };
      const verdict = verdictOf(whole, checks);
      if (verdict.outcome === "passed") continue;
      attachReport(whole, checks);
      const problem = `the checks passed on the window, but not with what the app sent next${when(verdict, whole, window)}`;
      throw new NetproofError(verdict.outcome, `${problem}. If that is meant, record with tail: false\n${judge(whole, checks).output}`);
    }
  }

  #absences() {
    return this.#window ? passedAbsences(this.#window) : [];
  }
}

/** @type {(verdict: Verdict, whole: Summary, window: Summary) => string} */
function when(verdict, whole, window) {
  const deciding = verdict.checks.filter(({ outcome }) => outcome === "failed").flatMap(({ requests }) => requests);
  const delays = deciding.map(({ dueMs, elapsedMs }) => whole.startedAtEpochMs + (dueMs ?? elapsedMs) - window.endedAtEpochMs).filter((ms) => ms >= 0);
  return delays.length > 0 ? `, about ${(Math.min(...delays) / 1000).toFixed(1)} s after its end` : "";
}

module.exports = Tail;
