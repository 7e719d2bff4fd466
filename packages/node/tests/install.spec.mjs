// The packages as a user gets them.
import { cpSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect } from "@playwright/test";
import { BROKER_ARGS, SYSTEM_CHROMIUM } from "./support/browser.mjs";
import { PACKAGE, test } from "./support/project.mjs";

const BIN = "../node_modules/.bin/netproof";
const IMPORTS = 'import { expect, test } from "netproof/playwright"; import { assertPasses } from "netproof";';
const REQUIRES = 'const { expect, test } = require("netproof/playwright"); const { assertPasses } = require("netproof");';

/** @param {string} title */
const proof = (title, more = "") => `test("${title}", async ({ page, netproof }) => {
  const summary = await netproof.record(() => page.goto(process.env.SHOP + "/cart"));
  await expect(summary).toPassChecks({ allowedHosts: ["shop.test"] });
  assertPasses(summary, { requiredMinRequests: 1 });
  ${more}
});`;

test("it works from ES modules, CommonJS and TypeScript", async ({ project, shop }) => {
  const typed = `const status: import("netproof").Status = summary.status;
  // @ts-expect-error
  void (() => expect(status).toPassChecks({ forbidenTypes: ["order"] }));
  // @ts-expect-error
  void (() => netproof.record({ maxRequests: "1" }, () => {}));`;
  project.write("a.spec.mjs", IMPORTS + proof("mjs"));
  project.write("b.spec.cjs", REQUIRES + proof("cjs"));
  project.write("c.spec.ts", IMPORTS + proof("ts", typed));
  project.write("d.spec.mts", IMPORTS + proof("mts", typed));
  project.write("e.spec.mjs", IMPORTS + proof("not awaited", 'expect(summary).toPassChecks({ forbiddenHosts: ["shop.test"] });'));

  const notAwaited = expect.stringMatching(/failed +forbidden_hosts/);
  expect(await project.test()).toEqual({ mjs: "passed", cjs: "passed", ts: "passed", mts: "passed", "not awaited": notAwaited });
  expect(shop.log).toHaveLength(5);

  project.write("config.ts", `import { defineConfig } from "@playwright/test"; import type { NetproofOptions } from "netproof/playwright";
    export default defineConfig<NetproofOptions>({ use: { netproofBaseline: { file: "a.json", window: { protocols: "auto" } } } });`);
  for (const module of ["nodenext", "preserve"]) {
    const tsc = [join(PACKAGE, "../../.ci/js/node_modules/.bin/tsc"), "--noEmit", "--strict", "--types", "node", "--module", module];
    expect(await project.node([...tsc, "c.spec.ts", "d.spec.mts", "config.ts"])).toEqual({ code: 0, output: "" });
  }
});

test("the command runs, and no package has an install script", async ({ project, installed }) => {
  expect(await project.node([BIN, "--version"])).toEqual({ code: 0, output: expect.stringMatching(/^netproof \d/) });
  expect(await project.node([BIN, "assert", "none.json", "--required-min-requests=1"])).toEqual({ code: 2, output: expect.stringContaining("none.json") });
  expect(readFileSync(join(installed, "package-lock.json"), "utf8")).not.toContain("hasInstallScript");
});

test("a program that is missing, or an unsupported platform, is named with its remedy", async ({ project, installed }) => {
  const failure = (/** @type {RegExp} */ output) => ({ code: 2, output: expect.stringMatching(output) });
  expect(await project.node([BIN], { NETPROOF_BINARY: "./gone" })).toEqual(failure(/gone \(ENOENT\). Correct NETPROOF_BINARY/));

  const windows = project.write("windows.cjs", 'Object.defineProperty(process, "platform", { value: "win32" });');
  expect(await project.node(["--require", windows, BIN])).toEqual(failure(/no package for win32.*WSL/));

  const alone = test.info().outputPath("netproof");
  cpSync(join(installed, "node_modules/netproof"), alone, { recursive: true });
  expect(await project.node([join(alone, "lib/bin.js")])).toEqual(failure(/@netproof\/.* is not installed. Install netproof-.*tgz/));
});

test("a program that crashes fails the test, and says what to do", async ({ project }) => {
  const real = `exec '${process.env.NETPROOF_BINARY}' "$@"`;
  const NETPROOF_BINARY = project.write("crashes", `#!/bin/sh\n[ "$1" = broker ] || exit 1\necho $$ >broker.pid\n${real}\n`);
  project.write("crash.spec.mjs", `${IMPORTS} import { readFileSync } from "node:fs";
    test("in a check", async ({ page, netproof }) => {
      await expect(await netproof.record(() => page.goto(process.env.SHOP + "/cart"))).not.toPassChecks({ allowedHosts: [] });
    });
    test("in a window", ({ netproof }) => netproof.record(() => process.kill(Number(readFileSync("broker.pid")), "SIGKILL")));`);
  expect(await project.test([], { NETPROOF_BINARY })).toEqual({
    "in a check": expect.stringMatching(/netproof assert exited with 1\n.*install it again/),
    "in a window": expect.stringMatching(/windows are lost. netproof broker exited with SIGKILL\n.*install it again/s),
  });

  const start = `require("netproof").startBroker({ args: ${JSON.stringify(BROKER_ARGS)} })`;
  const env = { NETPROOF_BINARY: project.write("dies", "#!/bin/sh\nkill -KILL $$\n") };
  expect((await project.node(["-e", start], env)).output).toMatch(/broker exited with SIGKILL\n.*install it again/);
  expect(await project.node([BIN], env)).toEqual({ code: 137, output: expect.stringContaining("install it again") });
});

// The system's Chromium stands for Playwright's downloads, in the folders that Playwright would put them in.
for (const [channel, folder] of [[undefined, /chromium_headless_shell-\d+/], ["chromium", /chromium-\d+/]]) {
  test(`Playwright's download is used for the channel ${channel}`, async ({ project }) => {
    const env = { PLAYWRIGHT_BROWSERS_PATH: join(project.folder, "browsers"), NETPROOF_BROWSER: undefined, PLAYWRIGHT_SKIP_VALIDATE_HOST_REQUIREMENTS: "1" };
    const launch = `require("@playwright/test").chromium.launch({ channel: ${JSON.stringify(channel)} })`;
    const path = String((await project.node(["-e", launch], env)).output.match(/Executable doesn't exist at (.*)/)?.[1]);
    expect(path).toMatch(/** @type {RegExp} */ (folder));
    project.configure({ channel });
    project.write("a.spec.mjs", IMPORTS + proof("proof"));
    // No other browser may stand in for a channel that was asked for.
    if (channel) expect(await project.test([], env)).toEqual({ proof: expect.stringContaining("npx playwright install") });

    mkdirSync(dirname(path), { recursive: true });
    symlinkSync(project.write("download", `#!/bin/sh\necho "$0" >launched\nexec '${SYSTEM_CHROMIUM}' "$@"\n`), path);
    expect(await project.test([], env)).toEqual({ proof: "passed" });
    expect(readFileSync(join(project.folder, "launched"), "utf8").trim()).toBe(path);
  });
}

test("a test that records is refused in another browser, and one that does not is left alone", async ({ project }) => {
  project.configure({ browserName: "firefox" });
  project.write("a.spec.mjs", `${IMPORTS} test("records", ({ netproof }) => netproof.record(() => {})); test("does not", () => {});`);
  expect(await project.test()).toEqual({ records: expect.stringContaining("only Chromium, not firefox"), "does not": "passed" });
});
