"use strict";

const { NetproofError } = require("../error.js");
const { launch } = require("./launch.js");

/** @import { Browser, BrowserType, LaunchOptions } from "@playwright/test" */

/** A browser and its broker: a worker's, or with an extension a test's. They start when a test first needs them, so a test of an API pays for neither. */
class WorkerBrowser {
  #type;
  #options;
  #isVisitor;
  #extensionFlags;
  /** @type {Promise<import("./launch.js").Observed> | undefined} */
  #launching;
  /** @type {Browser | undefined} */
  #browser;

  /**
   * @param {BrowserType} type
   * @param {LaunchOptions} options
   * @param {boolean} isVisitor
   * @param {string[]} extensionFlags
   */
  constructor(type, options, isVisitor, extensionFlags = []) {
    this.#type = type;
    this.#options = options;
    this.#isVisitor = isVisitor;
    this.#extensionFlags = extensionFlags;
  }

  /** Then all of the browser is one test's. */
  hasExtension() {
    return this.#extensionFlags.length > 0;
  }

  /**
   * Another browser of the same kind, with a new profile.
   * @param {string[]} extensionFlags
   */
  withExtension(extensionFlags) {
    return new WorkerBrowser(this.#type, this.#options, this.#isVisitor, extensionFlags);
  }

  async observed() {
    if (this.#type.name() !== "chromium") {
      const remedy = 'Skip this test there: test.skip(({ browserName }) => browserName !== "chromium")';
      throw new NetproofError("invalid", `netproof observes only Chromium, not ${this.#type.name()}. ${remedy}`);
    }
    const observed = await (this.#launching ??= launch(this.#type, this.#options, this.#isVisitor, this.#extensionFlags));
    this.#browser = observed.browser;
    return observed;
  }

  /** Tests that do not record run in any browser. */
  async browser() {
    return (this.#browser ??= this.#type.name() === "chromium" ? (await this.observed()).browser : await this.#type.launch());
  }

  pages() {
    return this.#browser?.contexts().flatMap((context) => context.pages()) ?? [];
  }

  async close() {
    // A launch that failed has failed its test already.
    const observed = await this.#launching?.catch(() => undefined);
    await Promise.all([this.#browser?.close(), observed?.broker.close()]);
  }
}

module.exports = WorkerBrowser;
