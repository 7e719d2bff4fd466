// The `netproofExtension` option.
"use strict";

const { NetproofError } = require("../error.js");
const { fromConfigFolder } = require("./paths.js");

/** @import { TestInfo } from "@playwright/test" */
/** @import { ExtensionOptions } from "netproof/playwright" */

const OPTIONS = ["path", "coverInstall"];

/**
 * The flags with which a broker loads it, and observes the sites that it works with too.
 * @param {string | ExtensionOptions} option
 * @param {boolean} hasBaseline
 * @param {TestInfo} testInfo
 */
function extensionFlags(option, hasBaseline, testInfo) {
  const options = typeof option === "string" ? { path: option } : option;
  if (typeof options.path !== "string" || Object.keys(options).some((key) => !OPTIONS.includes(key))) {
    throw new NetproofError("invalid", "netproofExtension takes the folder of an unpacked extension, or { path, coverInstall }");
  }
  if (options.coverInstall && hasBaseline) {
    throw new NetproofError("invalid", "the window of netproofBaseline has the install, so no other can. Leave out one of it and coverInstall");
  }
  const install = options.coverInstall || hasBaseline ? ["--capture-install"] : [];
  return [`--load-extension=${fromConfigFolder(options.path, testInfo)}`, "--scope=browser", ...install];
}

module.exports = { extensionFlags };
