// Playwright's `test`, with a `netproof` fixture. Each worker has one broker, and uses the browser that it launched.
import { spawnSync } from "node:child_process";
import { writeFile } from "node:fs/promises";
import { test as base } from "@playwright/test";
import { startBroker } from "./client.js";

export { expect } from "@playwright/test";

/** @import { Fixtures, PlaywrightWorkerArgs, PlaywrightWorkerOptions, TestInfo } from "@playwright/test" */
/** @import { Broker, Summary, WindowParams } from "./client.js" */

/**
 * The flags of `netproof assert`, in camel case.
 * @typedef {object} Checks
 * @property {string[]} [forbiddenTypes]
 * @property {string[]} [forbiddenHosts]
 * @property {string[]} [allowedHosts]
 * @property {string[]} [forbiddenStatuses]
 * @property {number | Record<string, number>} [maxPerType]
 * @property {number | Record<string, number>} [maxPerPath]
 * @property {number} [requiredMaxRequests]
 * @property {number} [requiredMinRequests]
 * @property {string[]} [requiredTypes]
 */

/** @param {Checks[keyof Checks]} check */
function flagValues(check = []) {
  if (Array.isArray(check)) return check;
  return typeof check === "object" ? Object.entries(check).map(([key, most]) => `${key}=${most}`) : [check];
}

class Netproof {
  #broker;
  #testInfo;
  /** @type {WeakMap<Summary, string>} */
  #files = new WeakMap();
  #windows = 0;

  /**
   * @param {Broker} broker
   * @param {TestInfo} testInfo
   */
  constructor(broker, testInfo) {
    this.#broker = broker;
    this.#testInfo = testInfo;
  }

  /**
   * Runs `flow` inside a window. The summary is attached to the test even if `flow` throws.
   * @param {WindowParams} params
   * @param {() => Promise<unknown>} flow
   * @returns {Promise<Summary>}
   */
  async record(params, flow) {
    await this.#broker.start(params);
    try {
      await flow();
    } catch (error) {
      // The flow's error is the one to report, even if the window cannot be ended either.
      await Promise.allSettled([this.#end(params.id)]);
      throw error;
    }
    return this.#end(params.id);
  }

  /**
   * Throws netproof's report unless the summary is complete and passes every check. Unproven is no pass.
   * @param {Summary} summary
   * @param {Checks} checks
   */
  expectAbsence(summary, checks) {
    const file = this.#files.get(summary);
    if (!file) throw new Error("expectAbsence needs a summary from this test's `await netproof.record(...)`");
    const flags = Object.entries(checks).flatMap(([name, value]) => {
      const flag = name.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`);
      const values = flagValues(value);
      if (values.length === 0) throw new Error(`${name} is empty, so it would check nothing`);
      return values.map((each) => `--${flag}=${each}`);
    });
    if (flags.length === 0) throw new Error('expectAbsence needs a check, such as { forbiddenTypes: ["order"] }');

    const args = ["assert", file, "--required-status=complete", ...flags];
    const { error, status, stdout, stderr } = spawnSync("netproof", args, { encoding: "utf8" });
    if (error) throw error;
    if (status !== 0) throw new Error(`netproof assert exited with ${status}\n${stdout}${stderr}`);
  }

  /** @param {string} id */
  async #end(id) {
    const summary = await this.#broker.end(id);
    const name = `netproof-${++this.#windows}-${id}.json`;
    const path = this.#testInfo.outputPath(name);
    await writeFile(path, JSON.stringify(summary, null, 2), { mode: 0o600 });
    await this.#testInfo.attach(name, { path, contentType: "application/json" });
    this.#files.set(summary, path);
    return summary;
  }
}

/** @type {Fixtures<{netproof: Netproof}, {broker: Broker}, {}, PlaywrightWorkerArgs & PlaywrightWorkerOptions>} */
const fixtures = {
  broker: [
    async ({ headless, launchOptions, browserName }, use) => {
      if (browserName !== "chromium") throw new Error(`netproof observes only Chromium, not ${browserName}`);
      const args = ["--launch", "--witness", ...(launchOptions.args ?? []).map((arg) => `--browser-arg=${arg}`)];
      if (launchOptions.executablePath) args.push(`--browser=${launchOptions.executablePath}`);
      if (!headless) args.push("--headed");
      const broker = await startBroker({ args });
      await use(broker);
      await broker.close();
    },
    { scope: "worker", timeout: 60_000 },
  ],

  browser: [
    async ({ playwright, broker }, use) => {
      const browser = await playwright.chromium.connectOverCDP(String(broker.cdpUrl));
      await use(browser);
      await browser.close();
    },
    { scope: "worker", timeout: 60_000 },
  ],

  netproof: ({ broker }, use, testInfo) => use(new Netproof(broker, testInfo)),
};

export const test = base.extend(fixtures);
