// `record` and `prove`, for the plain client and the Playwright fixture.
"use strict";

const { asJson, judge, PROOF } = require("./checks.js");
const { NetproofError } = require("./error.js");

/** @import { Broker, Canaries, Checks, Flow, Recorder, Summary, WindowParams } from "netproof" */

/**
 * @typedef {object} OpenWindow
 * @property {(finishes: boolean) => Promise<Summary>} end With `finishes`, it finishes the visit first.
 * @property {(canaries: Canaries) => Promise<unknown>} give
 * @typedef {(params: WindowParams) => Promise<OpenWindow>} Open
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

/** @type {(window: OpenWindow, flow: Flow, finishes: boolean) => Promise<Summary>} */
async function runInside({ end, give }, flow, finishes) {
  /** @type {Promise<unknown>[]} */
  const given = [];
  const giveCanaries = (/** @type {Canaries} */ canaries) => {
    const giving = give(canaries);
    // A flow need not wait for it. A refusal is thrown below.
    giving.catch(() => {});
    given.push(giving);
    return giving;
  };
  try {
    await flow({ giveCanaries });
    await Promise.all(given);
  } catch (error) {
    // The flow's error is the one to report, even if the window cannot be ended either.
    await Promise.allSettled(given);
    await Promise.allSettled([end(false)]);
    throw error;
  }
  return end(finishes);
}

module.exports = { recorder };
