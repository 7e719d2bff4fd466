// Runs what the README and the first proof show, against the example's shop.
//
// A `js` block that begins with its file's name is saved. A `console` block is run, and must print what it shows, where a
// line with `…` stands for any lines. `sh` blocks install or build, and are left to `make check-install`.
import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect } from "@playwright/test";
import { startShop } from "../../../examples/node/tests/shop.js";
import { BROWSER_ARGS, SYSTEM_CHROMIUM } from "./support/browser.mjs";
import { PACKAGE, test } from "./support/project.mjs";

/** @import { Project } from "./support/project.mjs" */

const BUGS = { leaksEmail: true, cancelQueuesOrder: true };
const FIXED = "<!-- The shop has no bugs from here on. -->";
const EXIT_CODES = new Map([["passed", 0], ["failed", 1], ["unproven", 3]]);
const SHELL = 'process.exitCode = require("node:child_process").spawnSync(process.argv[1], { shell: true, stdio: "inherit" }).status';

/** @param {string} page */
const read = (page) => readFileSync(join(PACKAGE, "../..", page), "utf8");
/** @type {(text: string, language: string) => string[]} */
const blocks = (text, language) => [...text.matchAll(/^```(\w+)\n(.*?)^```$/gms)].filter((it) => it[1] === language).map((it) => it[2]);
/** @param {string} text */
const withoutTimes = (text) => text.replace(/\d+ ms/g, "0 ms");

/** @type {(result: {code: number | null, output: string}, shown: string) => void} */
function expectAsShown({ code, output }, shown) {
  const parts = withoutTimes(shown).split("…\n").map((part) => part.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  expect(withoutTimes(output)).toMatch(new RegExp(`^${parts.join("(?:.*\\n)*")}$`));
  expect(code).toBe(EXIT_CODES.get(String(/(\w+): window/.exec(shown)?.[1])));
}

/** @type {(project: Project, text: string, bugs: Parameters<typeof startShop>[0], then?: () => Promise<void>) => Promise<void>} */
async function follow(project, text, bugs, then) {
  const shop = await startShop(bugs);
  const page = text.replaceAll("localhost:3000", `localhost:${new URL(shop.url).port}`);
  try {
    for (const code of blocks(page, "js")) project.write(code.slice("// ".length, code.indexOf("\n")), code);
    for (const session of blocks(page, "console")) {
      const [command, ...shown] = session.slice("$ ".length).split("\n");
      expectAsShown(await project.node(["-e", SHELL, command]), shown.join("\n"));
    }
    await then?.();
  } finally {
    await shop.close();
  }
}

test.beforeEach(({ project, installed }) => {
  const browser = project.write("browser", `#!/bin/sh\nexec '${SYSTEM_CHROMIUM}' '${BROWSER_ARGS[0]}, EXCLUDE localhost' "$@"\n`);
  Object.assign(project.env, { NETPROOF_BROWSER: browser, PATH: `${join(installed, "node_modules/.bin")}:${process.env.PATH}` });
  project.configure({ launchOptions: {} });
  project.write("node_modules/.keep", "");
  symlinkSync(join(PACKAGE, "node_modules/playwright-core"), join(project.folder, "node_modules/playwright-core"));
});

test("the README's commands print what it shows, and its test fails as the guide shows", async ({ project }) => {
  const [guide] = blocks(read("docs/playwright.md"), "console");
  await follow(project, read("README.md"), BUGS, async () => {
    expectAsShown(await project.node([project.playwright, "test"]), guide.replace("$ npx playwright test\n", ""));
  });
});

test("the first proof fails, is unproven and passes as its page shows", async ({ project }) => {
  const [before, after] = read("docs/first-proof.md").split(FIXED);
  await follow(project, before, BUGS);
  await follow(project, `\`\`\`js\n${blocks(before, "js")[0]}\`\`\`\n${after}`, {});
});
