"use strict";

/** The error of everything in this package. */
class NetproofError extends Error {
  name = "NetproofError";

  /**
   * @param {string} code
   * @param {string} message
   */
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

module.exports = { NetproofError };
