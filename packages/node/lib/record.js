// `record` and `prove`, for the plain client and the Playwright fixture.
"use strict";

const { asJson, judge, PROOF } = require("./checks.js");
const { NetproofError } = require("./error.js");

/** @import { Broker, Canaries, Checks, Flow, Recorder, Summary, WindowParams } from "netproof" */

/**
 * Starts a window, and gives what ends it. With `finishes`, that finishes the visit first.
 * @typedef {(params: WindowParams) => Promise<(finishes: boolean, canaries: Canaries) => Promise<Summary>>} Open
 */

/**
 * @param {Open} open
 * @param {Broker["planProof"]} planProof
 * @param {(summary: Summary, checks: Checks) => void} [onNoPass] Is called before `prove` throws.
 * @returns {Recorder}
 */
function recorder(open, planProof, onNoPass) {
  return {
    async record(/** @type {unknown} */ first, /** @type {unknown} */ second = undefined) {
      const [params, flow] = optionsAndFlow("record", first, second);
      return runInside(await open(params), flow, false);
    },

    async prove(/** @type {unknown} */ first, /** @type {unknown} */ second = undefined) {
      const [given, flow] = optionsAndFlow("prove", first, second);
      const { id, ...options } = asJson(given);
      const { window, checks } = await planProof(options);
      // The visit is finished inside the window, so nothing is left for a tail.
      const summary = await runInside(await open({ ...window, id, tail: false }), flow, true);
      const { outcome, output } = judge(summary, checks, [PROOF]);
      if (outcome === "passed") return summary;
      onNoPass?.(summary, checks);
      throw new NetproofError(outcome, output);
    },
  };
}

/** @type {(name: string, first: any, second: any) => [object, Flow]} */
function optionsAndFlow(name, first, second) {
  const [options, flow] = typeof first === "function" ? [{}, first] : [first, second];
  if (typeof flow !== "function" || (flow === first && second)) {
    throw new NetproofError("invalid_window", `${name} takes its options and then a function, as in ${name}({}, () => page.goto(url))`);
  }
  return [options, flow];
}

/** @type {(end: Awaited<ReturnType<Open>>, flow: Flow, finishes: boolean) => Promise<Summary>} */
async function runInside(end, flow, finishes) {
  /** @type {Canaries} */
  const canaries = {};
  try {
    await flow({ giveCanaries: (given) => void Object.assign(canaries, given) });
  } catch (error) {
    // The flow's error is the one to report, even if the window cannot be ended either.
    await Promise.allSettled([end(false, canaries)]);
    throw error;
  }
  return end(finishes, canaries);
}

module.exports = { recorder };
