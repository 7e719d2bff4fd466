// Starts a Chromium that Playwright drives and a broker observes.
"use strict";

const { existsSync } = require("node:fs");
const { readFile } = require("node:fs/promises");
const { join } = require("node:path");
const { startBroker } = require("../broker.js");
const { NetproofError } = require("../error.js");

/** @import { Browser, BrowserType, LaunchOptions } from "@playwright/test" */
/** @typedef {{browser: Browser, broker: import("netproof").Broker}} Observed */

const PROFILE_FLAG = "--user-data-dir=";
/** Those of Playwright's own flags that tests rely on. Without the first, `goBack` hangs. */
const PLAYWRIGHT_FLAGS = ["--disable-back-forward-cache", "--disable-popup-blocking", "--disable-dev-shm-usage"];
/** Without it, an automated browser sets `navigator.webdriver`. */
const NO_WEBDRIVER = "--disable-blink-features=AutomationControlled";

/**
 * Playwright launches the browser if it can, since only it knows its channels and downloads.
 * @param {BrowserType} chromium
 * @param {LaunchOptions} options
 * @param {boolean} isVisitor
 * @param {string[]} extensionFlags The broker's, if it is to load one.
 * @returns {Promise<Observed>}
 */
async function launch(chromium, options, isVisitor, extensionFlags) {
  if (extensionFlags.length > 0) return launchByNetproof(chromium, options, isVisitor, [...extensionFlags, ...programFlags(chromium, options)]);
  const isNamed = Boolean(options.channel || options.executablePath);
  if (!isNamed && process.env.NETPROOF_BROWSER) return launchByNetproof(chromium, options, isVisitor);
  // Chromium tells its command line only with the first of these.
  const args = [...(options.args ?? []), "--enable-automation", "--remote-debugging-port=0"];
  let browser;
  try {
    browser = await (isVisitor ? launchAsVisitor(chromium, { ...options, args }) : chromium.launch({ ...options, args }));
  } catch (error) {
    if (isNamed || !String(error).includes("Executable doesn't exist")) throw error;
    return launchByNetproof(chromium, options, isVisitor);
  }
  try {
    return { browser, broker: await observe(browser) };
  } catch (error) {
    await browser.close();
    throw error;
  }
}

/**
 * Without a flag, netproof takes NETPROOF_BROWSER or a Chromium on the PATH.
 * @param {BrowserType} chromium
 * @param {LaunchOptions} options
 */
function programFlags(chromium, { channel = "chromium", executablePath }) {
  if (executablePath) return [`--browser=${executablePath}`];
  if (channel !== "chromium") throw new NetproofError("invalid", `netproofExtension cannot find the channel ${channel}. Give its launchOptions.executablePath`);
  return !process.env.NETPROOF_BROWSER && existsSync(chromium.executablePath()) ? [`--browser=${chromium.executablePath()}`] : [];
}

/**
 * Analytics SDKs send nothing for a robot. Only a flag changes the user agent of every context and worker, and only a
 * running browser tells what its own is, so a headless one is launched twice.
 * @param {BrowserType} chromium
 * @param {LaunchOptions} given
 */
async function launchAsVisitor(chromium, given) {
  // Playwright's default, the headless shell, has HeadlessChrome in its client hints, which no flag changes.
  const takesFullBrowser = !given.channel && !given.executablePath && existsSync(chromium.executablePath());
  const options = { ...given, channel: takesFullBrowser ? "chromium" : given.channel, args: [NO_WEBDRIVER, ...(given.args ?? [])] };
  const first = await chromium.launch(options);
  const { userAgent } = await (await first.newBrowserCDPSession()).send("Browser.getVersion");
  if (!userAgent.includes("HeadlessChrome")) return first;
  await first.close();
  return chromium.launch({ ...options, args: [`--user-agent=${userAgent.replace("HeadlessChrome", "Chrome")}`, ...options.args] });
}

/** @param {Browser} browser */
async function observe(browser) {
  const session = await browser.newBrowserCDPSession();
  const commandLine = await session.send("Browser.getBrowserCommandLine");
  // A window that starts or ends with no tab at all has nothing to observe, and so is not complete.
  await session.send("Target.createTarget", { url: "about:blank", background: true });
  await session.detach();

  const profile = commandLine.arguments.findLast((arg) => arg.startsWith(PROFILE_FLAG))?.slice(PROFILE_FLAG.length);
  const address = await readFile(join(String(profile), "DevToolsActivePort"), "utf8").catch((error) => {
    const remedy = "If it is a snap, name it with NETPROOF_BROWSER in place of channel or executablePath";
    throw new NetproofError("unreachable", `cannot read the browser's debugging address (${error.code}). ${remedy}`);
  });
  // The path names this very browser, so the broker cannot reach another one that takes over the port.
  const [port, path] = address.split("\n");
  const broker = await startBroker({ args: [`--cdp=ws://127.0.0.1:${port}${path}`] });
  return { ...broker, cdpUrl: `http://127.0.0.1:${port}` };
}

/**
 * @param {BrowserType} chromium
 * @param {LaunchOptions} options
 * @param {boolean} isVisitor
 * @param {string[]} more Flags of the broker.
 */
async function launchByNetproof(chromium, { args = [], headless, chromiumSandbox, slowMo, proxy }, isVisitor, more = []) {
  if (proxy) {
    const remedy = "Move it to use.proxy, or run `npx playwright install chromium` and leave NETPROOF_BROWSER unset";
    throw new NetproofError("invalid", `launchOptions.proxy needs a browser that Playwright launches. ${remedy}`);
  }
  const flags = [...PLAYWRIGHT_FLAGS, ...(chromiumSandbox ? [] : ["--no-sandbox"]), ...args].map((flag) => `--browser-arg=${flag}`);
  const broker = await startBroker({ args: ["--launch", ...more, ...flags, ...(headless ? [] : ["--headed"]), ...(isVisitor ? [] : ["--no-visitor"])] });
  try {
    return { broker, browser: await chromium.connectOverCDP(String(broker.cdpUrl), { slowMo }) };
  } catch (error) {
    await broker.close();
    throw error;
  }
}

module.exports = { launch };
