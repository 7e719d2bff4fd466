// Playwright's `test` with the `netproof` fixture, and its `expect` with `toPassChecks`.
"use strict";

const playwrightTest = require("@playwright/test");
const { PROOF } = require("../checks.js");
const { NetproofError } = require("../error.js");
const { recorder } = require("../record.js");
const { recordForBaseline } = require("./baseline.js");
const { extensionFlags } = require("./extension.js");
const { attachReport, toPassChecks } = require("./matcher.js");
const TestWindows = require("./windows.js");
const WorkerBrowser = require("./worker.js");

/** @import { Fixtures, PlaywrightTestArgs, PlaywrightWorkerArgs, PlaywrightWorkerOptions } from "@playwright/test" */
/** @import { NetproofFixtures, NetproofOptions, NetproofWorkerFixtures } from "netproof/playwright" */

/** A launch or the end of a window is not the test's own time. */
const timeout = 120_000;

/**
 * @type {Fixtures<
 *   NetproofFixtures & NetproofOptions & {_netproofBrowser: WorkerBrowser, _netproofWindows: TestWindows, _netproofBaseline: Awaited<ReturnType<typeof recordForBaseline>> | undefined},
 *   NetproofWorkerFixtures & {_netproofWorker: WorkerBrowser},
 *   PlaywrightTestArgs,
 *   PlaywrightWorkerArgs & PlaywrightWorkerOptions
 * >}
 */
const fixtures = {
  netproofBaseline: [false, { option: true }],
  netproofExtension: [undefined, { option: true }],
  netproofVisitor: [true, { option: true, scope: "worker" }],

  _netproofWorker: [
    async ({ playwright, browserName, launchOptions, headless, channel, netproofVisitor }, use) => {
      const worker = new WorkerBrowser(playwright[browserName], { ...launchOptions, headless, channel }, netproofVisitor);
      await use(worker);
      await worker.close();
    },
    { scope: "worker", box: true, timeout },
  ],

  browser: [async ({ _netproofWorker }, use) => use(await _netproofWorker.browser()), { scope: "worker", timeout }],

  broker: [async ({ _netproofWorker }, use) => use((await _netproofWorker.observed()).broker), { scope: "worker", timeout }],

  // An extension keeps its state in the profile, so each test gets a browser of its own.
  _netproofBrowser: [
    async ({ _netproofWorker, netproofExtension, netproofBaseline }, use, testInfo) => {
      if (!netproofExtension) return use(_netproofWorker);
      const own = _netproofWorker.withExtension(extensionFlags(netproofExtension, Boolean(netproofBaseline), testInfo));
      try {
        await own.observed();
        await use(own);
      } finally {
        await own.close();
      }
    },
    { box: true, timeout },
  ],

  extensionId: async ({ _netproofBrowser }, use) => {
    if (!_netproofBrowser.hasExtension()) throw new NetproofError("invalid", 'extensionId needs test.use({ netproofExtension: "dist/chrome" })');
    await use(String((await _netproofBrowser.observed()).broker.extensionId));
  },

  // As automatic fixtures these two start before the test's hooks and its page, and end after that page has closed.
  _netproofWindows: [
    async ({ _netproofBrowser }, use, testInfo) => {
      const windows = new TestWindows(_netproofBrowser, testInfo);
      await use(windows);
      await windows.endAll();
      if (testInfo.status === "passed") await windows.judgeTails();
    },
    { auto: true, title: "netproof windows", timeout },
  ],

  _netproofBaseline: [
    async ({ _netproofWindows, netproofBaseline }, use, testInfo) => {
      const baseline = netproofBaseline ? await recordForBaseline(netproofBaseline, _netproofWindows, testInfo) : undefined;
      await use(baseline);
      await baseline?.check();
    },
    { auto: true, title: "netproof baseline", timeout },
  ],

  // Only this context's pages are finished, since a later test may use any other.
  context: [
    async ({ context: usual, _netproofBrowser, _netproofWindows, _netproofBaseline }, use, testInfo) => {
      // An extension runs only in the context that the browser starts with.
      const context = _netproofBrowser.hasExtension() ? (await _netproofBrowser.browser()).contexts()[0] : usual;
      await use(context);
      if (testInfo.status !== "passed") return;
      await _netproofBaseline?.finish(await _netproofWindows.toFinish(context.pages()));
      await _netproofWindows.finishTails(context);
    },
    { scope: "test", timeout },
  ],

  // Playwright may be told to reuse one page for all tests.
  page: ({ page, _netproofWindows }, use) => {
    _netproofWindows.usePage(page);
    return use(page);
  },

  netproof: ({ _netproofBrowser: worker, _netproofWindows: windows }, use) => {
    const { record, prove } = recorder(
      async (params) => {
        const { end, give } = await windows.open(params);
        return { end: async (finishes) => end(finishes ? await windows.ownTabs() : []), give };
      },
      async (options) => (await worker.observed()).broker.planProof(options),
      (summary, checks) => attachReport(summary, checks, [PROOF]),
    );
    const restartWorker = async () => void (await (await worker.observed()).broker.restartWorker());
    return use({ record, prove, restartWorker, usePage: (page) => windows.usePage(page) });
  },
};

const test = playwrightTest.test.extend(fixtures);
const expect = playwrightTest.expect.extend({ toPassChecks });

module.exports = { expect, test };
