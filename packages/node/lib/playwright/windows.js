// The windows of one test.
"use strict";

const { writeFile } = require("node:fs/promises");
const { tabsOf } = require("./tabs.js");
const Tail = require("./tail.js");

/** @import { BrowserContext, Page, Request, TestInfo } from "@playwright/test" */
/** @import { Canaries, Summary, WindowParams } from "netproof" */

const NO_PAGE =
  "this test had no page loaded in the observed browser during the window. Load the app in the `page` fixture, or in " +
  "a page that the test opens from `context` or `browser`. For a page from beforeAll, call netproof.usePage(page) first. " +
  'For an extension, use test.use({ netproofExtension: "dist/chrome" }) in place of launchPersistentContext';

class TestWindows {
  #worker;
  #testInfo;
  #earlierPages;
  #count = 0;
  /** @type {Set<(tabs?: string[]) => Promise<Summary>>} */
  #open = new Set();
  /** @type {Tail[]} */
  #tails = [];

  /**
   * Make it before anything of the test runs.
   * @param {import("./worker.js")} worker
   * @param {TestInfo} testInfo
   */
  constructor(worker, testInfo) {
    this.#worker = worker;
    this.#testInfo = testInfo;
    this.#earlierPages = new Set(worker.pages());
  }

  /** @param {Page} page */
  usePage(page) {
    this.#earlierPages.delete(page);
  }

  /**
   * Starts a window, and gives what ends it and attaches its summary. Given tabs, that finishes their visit first.
   * @param {WindowParams} params
   */
  async open(params) {
    const { broker, browser } = await this.#worker.observed();
    const number = ++this.#count;
    await Promise.all(this.#tails.filter((tail) => tail.hasBegun()).map((tail) => tail.end()));
    const { id } = await broker.start({ ...params, id: params.id ?? `window-${number}` });
    const hadPage = this.#worker.hasExtension() ? async () => true : await this.#watchPages(browser);
    const tail = params.tail === false ? undefined : new Tail(broker);

    const end = async (/** @type {string[] | null} */ tabs = []) => {
      this.#open.delete(end);
      const wasUsed = await hadPage();
      const summary = await broker.finish(id, tabs).catch(async (error) => {
        // A tail that went on awaiting a canary would have the test's later windows hide everything.
        await tail?.end().catch(() => {});
        throw error;
      });
      // The broker outlives tests, so it cannot tell that the pages which it saw were those of an earlier one.
      if (!wasUsed) Object.assign(summary, { status: "unavailable", unavailableReasons: [NO_PAGE] });
      const name = `netproof-${number}-${id}.json`;
      const path = this.#testInfo.outputPath(name);
      await writeFile(path, JSON.stringify(summary, null, 2), { mode: 0o600 });
      this.#testInfo.attachments.push({ name, path, contentType: "application/json" });
      await tail?.follow(summary);
      return summary;
    };
    this.#open.add(end);
    if (tail) {
      await tail.start(params);
      this.#tails.push(tail);
    }
    const give = (/** @type {Canaries} */ canaries) => Promise.all([broker.giveCanaries(id, canaries), tail?.give(canaries)]);
    return { end, give };
  }

  /** The tabs that this test opened or took as its own. A later test may use any other, and the browser needs its first. */
  async ownTabs() {
    const { browser } = await this.#worker.observed();
    const isBrowsersOwn = (/** @type {Page} */ page) => page.context() === browser.contexts()[0] && page.url() === "about:blank";
    return this.toFinish(this.#worker.pages().filter((page) => !this.#earlierPages.has(page) && !isBrowsersOwn(page)));
  }

  /**
   * The tabs of these pages. With an extension it is `null`, for all of the browser with the worker and its alarms.
   * @param {Page[]} pages
   */
  async toFinish(pages) {
    return this.#worker.hasExtension() ? null : tabsOf(pages);
  }

  /**
   * Ends the tails that a check depends on, and finishes the visit in those where nobody has acted.
   * @param {BrowserContext} context
   */
  async finishTails(context) {
    for (const tail of this.#tails.filter((tail) => tail.isAwaited())) await tail.end(await this.toFinish(context.pages()));
  }

  async judgeTails() {
    for (const tail of this.#tails) await tail.judgeAgain();
  }

  /** A flow that is still running would otherwise keep its id from the next test. */
  async endAll() {
    await Promise.allSettled([...this.#open].map((end) => end()));
    await Promise.allSettled(this.#tails.map((tail) => tail.end()));
  }

  /**
   * Gives what stops watching, and says whether a page of this test held a document or made a request.
   * @param {import("@playwright/test").Browser} browser
   */
  async #watchPages(browser) {
    const isOwn = (/** @type {Page} */ page) => !this.#earlierPages.has(page);
    const hasLoadedPage = () => this.#worker.pages().some((page) => isOwn(page) && isLoaded(page.url()));
    let wasUsed = hasLoadedPage();
    const onRequest = (/** @type {Request} */ request) => {
      try {
        wasUsed ||= isOwn(request.frame().page());
      } catch {
        // A service worker's request has no frame, nor has the first one of a popup.
      }
    };
    const contexts = browser.contexts();
    for (const context of contexts) context.on("request", onRequest);

    // Before Playwright 1.60 nothing announces a new context, so the browser itself is asked for the tabs that are new.
    const session = await browser.newBrowserCDPSession();
    const known = new Set((await session.send("Target.getTargets")).targetInfos.map(({ targetId }) => targetId));
    session.on("Target.targetInfoChanged", ({ targetInfo: { targetId, type, url } }) => {
      wasUsed ||= type === "page" && !known.has(targetId) && isLoaded(url);
    });
    await session.send("Target.setDiscoverTargets", { discover: true });
    return async () => {
      // Its answer comes after every event. A browser that has gone is for the broker to report.
      await session.detach().catch(() => {});
      for (const context of contexts) context.off("request", onRequest);
      return wasUsed || hasLoadedPage();
    };
  }
}

/** @param {string} url */
function isLoaded(url) {
  return url !== "about:blank" && url !== "";
}

module.exports = TestWindows;
