// Finds the netproof program, and says what to do when it does not run.
"use strict";

const { resolve } = require("node:path");
const { version } = require("../package.json");
const { NetproofError } = require("./error.js");

const PLATFORMS = ["linux-x64", "linux-arm64", "darwin-x64", "darwin-arm64"];
const OWN_BUILD = "set NETPROOF_BINARY to a netproof that you built with `cargo install`";

/** @type {typeof import("netproof").binaryPath} */
function binaryPath() {
  const named = process.env.NETPROOF_BINARY;
  if (named) return named.includes("/") ? resolve(named) : named;

  const platform = `${process.platform}-${process.arch}`;
  if (!PLATFORMS.includes(platform)) {
    const remedy = process.platform === "win32" ? "Run your tests in WSL or a Linux container" : `To try it here, ${OWN_BUILD}`;
    throw new NetproofError("unsupported_platform", `netproof has no package for ${platform}, only for Linux and macOS on x64 and arm64. ${remedy}`);
  }
  const name = `@netproof/${platform}`;
  const remedy = `Install netproof-${platform}-${version}.tgz too, without --omit=optional, or ${OWN_BUILD}`;
  let manifest;
  try {
    manifest = require.resolve(`${name}/package.json`);
  } catch {
    throw new NetproofError("no_binary", `the package ${name}, which holds the netproof program, is not installed. ${remedy}`);
  }
  const installed = require(manifest).version;
  if (installed !== version) throw new NetproofError("no_binary", `netproof is ${version}, but ${name} is ${installed}. ${remedy}`);
  return resolve(manifest, "../netproof");
}

/**
 * @param {string} binary
 * @param {NodeJS.ErrnoException} error
 */
function cannotRun(binary, error) {
  const isNamed = process.env.NETPROOF_BINARY && binary === binaryPath();
  const remedy = isNamed ? "Correct NETPROOF_BINARY, or unset it" : `Install netproof again, or ${OWN_BUILD}`;
  return new NetproofError("no_binary", `cannot run ${binary} (${error.code}). ${remedy}`);
}

/**
 * @param {string} command
 * @param {number | string | null} ending An exit code, or a signal.
 * @param {string} stderr
 */
function stopped(command, ending, stderr) {
  // With the codes 2 and 3, netproof has said what to do.
  const remedy = [2, 3].includes(Number(ending)) && stderr
    ? ""
    : `If nothing stopped it, check that \`npx netproof --version\` works and that memory is free. Then install it again, or ${OWN_BUILD}`;
  return new NetproofError("stopped", [`${command} exited with ${ending}`, stderr.trim(), remedy].filter(Boolean).join("\n"));
}

module.exports = { binaryPath, cannotRun, stopped };
