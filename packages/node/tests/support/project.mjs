// A user's project outside the checkout, with the packed packages installed in it.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { stripVTControlCharacters } from "node:util";
import { test as base } from "@playwright/test";
import { BROWSER_ARGS } from "./browser.mjs";
import { shopFixtures } from "./shop.mjs";

/** @import { Fixtures } from "@playwright/test" */
/** @import { JSONReport, JSONReportSuite } from "@playwright/test/reporter" */
/** @typedef {Record<string, string | undefined>} Env */

export const PACKAGE = fileURLToPath(new URL("../..", import.meta.url));
export const PLAYWRIGHT = join(PACKAGE, "node_modules/@playwright/test/cli.js");

/** What this run tells its workers would confuse a run inside it. */
const USER_ENV = Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(PW_|TEST_|npm_|FORCE_COLOR|NETPROOF_BINARY)/.test(name)));

export class Project {
  /** @type {Env} */
  env = {};
  playwright = PLAYWRIGHT;

  /** @param {string} folder */
  constructor(folder) {
    this.folder = folder;
  }

  /** @type {(name: string, text: string) => string} */
  write(name, text) {
    const path = join(this.folder, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text, { mode: 0o755 });
    return path;
  }

  /** Has the project, and its own copy of netproof, use the oldest Playwright that the package accepts. */
  useOldestPlaywright() {
    const oldest = join(PACKAGE, "../../tests/oldest-playwright/node_modules/@playwright");
    cpSync(join(this.folder, "../node_modules/netproof"), join(this.folder, "node_modules/netproof"), { recursive: true });
    symlinkSync(oldest, join(this.folder, "node_modules/@playwright"));
    this.playwright = join(oldest, "test/cli.js");
    return JSON.parse(readFileSync(join(oldest, "test/package.json"), "utf8")).version;
  }

  /** @param {object} use */
  configure(use = {}) {
    const config = { fullyParallel: true, workers: 1, timeout: 120_000, use: { launchOptions: { args: BROWSER_ARGS }, ...use } };
    this.write("playwright.config.mjs", `export default ${JSON.stringify(config)};`);
  }

  /**
   * Starts Node as the leader of a process group.
   * @type {(args: string[], env?: Env) => {pid: number, output: () => string, ended: Promise<{code: number | null, output: string}>}}
   */
  start(args, env) {
    const child = spawn(process.execPath, args, { cwd: this.folder, env: { ...USER_ENV, ...this.env, ...env }, detached: true });
    let text = "";
    [child.stdout, child.stderr].forEach((stream) => stream.on("data", (data) => (text += data)));
    const output = () => stripVTControlCharacters(text);
    return { pid: Number(child.pid), output, ended: once(child, "close").then(([code]) => ({ code, output: output() })) };
  }

  /** @type {(args: string[], env?: Env) => Promise<{code: number | null, output: string}>} */
  node(args, env) {
    return this.start(args, env).ended;
  }

  /**
   * Runs the project's tests, and gives `passed` or the error for each title.
   * @type {(args?: string[], env?: Env) => Promise<Record<string, string>>}
   */
  async test(args = [], env = {}) {
    const file = join(this.folder, "results.json");
    await this.node([this.playwright, "test", "--reporter=json", ...args], { ...env, PLAYWRIGHT_JSON_OUTPUT_FILE: file });
    const report = /** @type {JSONReport} */ (JSON.parse(readFileSync(file, "utf8")));
    if (report.errors.length > 0) throw new Error(JSON.stringify(report.errors));
    /** @type {(suite: JSONReportSuite) => JSONReportSuite["specs"]} */
    const specs = (suite) => [...suite.specs, ...(suite.suites ?? []).flatMap(specs)];
    return Object.fromEntries(
      report.suites.flatMap(specs).map(({ title, tests }) => {
        const last = tests[0].results.at(-1);
        return [title, stripVTControlCharacters(last?.error?.message ?? String(last?.status))];
      }),
    );
  }
}

/** @type {Fixtures<{project: Project}, {installed: string}, {shop: import("./shop.mjs").Shop}>} */
const fixtures = {
  installed: [
    // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern.
    async ({}, use) => {
      const root = new Project(mkdtempSync(join(tmpdir(), "np-")));
      const options = { cwd: root.folder, env: USER_ENV };
      // A script stands for the debug build, which is slow to compress. .ci/check-npm installs a real one.
      const binary = root.write("binary", `#!/bin/sh\nexec '${process.env.NETPROOF_BINARY}' "$@"\n`);
      execFileSync(join(PACKAGE, "pack"), [binary, "dist"], options);
      root.write("package.json", "{}");
      const packages = readdirSync(join(root.folder, "dist")).map((name) => `./dist/${name}`);
      execFileSync("npm", ["install", "--offline", "--no-audit", "--legacy-peer-deps", ...packages], options);
      for (const scope of ["@playwright", "@types"]) symlinkSync(join(PACKAGE, "node_modules", scope), join(root.folder, "node_modules", scope));
      await use(root.folder);
      rmSync(root.folder, { recursive: true });
    },
    { scope: "worker", timeout: 120_000 },
  ],

  project: async ({ installed, shop }, use) => {
    const project = new Project(mkdtempSync(join(installed, "p")));
    project.env = { SHOP: shop.url, TMPDIR: project.folder };
    project.write("package.json", "{}");
    project.configure();
    await use(project);
  },
};

export const test = base.extend(shopFixtures).extend(fixtures);
