"use strict";

const { NetproofError } = require("./error.js");

/** @import { Recorder, Summary, WindowParams } from "netproof" */

/**
 * Makes a `record` function, which runs a flow inside a window.
 * @param {(params: WindowParams) => Promise<() => Promise<Summary>>} open Starts a window, and gives what ends it.
 * @returns {Recorder["record"]}
 */
function recorder(open) {
  return async (/** @type {WindowParams | (() => unknown)} */ first, /** @type {(() => unknown) | void} */ second) => {
    const [params, flow] = typeof first === "function" ? [{}, first] : [first, second];
    if (typeof flow !== "function" || (flow === first && second)) {
      throw new NetproofError("invalid_window", "record takes the window's fields and then a function, as in record({}, () => page.goto(url))");
    }
    const end = await open(params);
    try {
      await flow();
    } catch (error) {
      // The flow's error is the one to report, even if the window cannot be ended either.
      await Promise.allSettled([end()]);
      throw error;
    }
    return end();
  };
}

module.exports = { recorder };
