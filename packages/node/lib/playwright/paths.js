"use strict";

const { dirname, resolve } = require("node:path");

/** @type {(path: string, testInfo: import("@playwright/test").TestInfo) => string} */
function fromConfigFolder(path, { config: { configFile, rootDir } }) {
  return resolve(configFile ? dirname(configFile) : rootDir, path);
}

module.exports = { fromConfigFolder };
