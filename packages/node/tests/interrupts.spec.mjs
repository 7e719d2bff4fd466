// No browser and no broker is left behind, however a run ends.
import { execFileSync } from "node:child_process";
import { expect } from "@playwright/test";
import { BROKER_ARGS, BROWSER_ARGS, SYSTEM_CHROMIUM } from "./support/browser.mjs";
import { PLAYWRIGHT, test } from "./support/project.mjs";

function livingProcesses() {
  const lines = execFileSync("ps", ["-Aww", "-o", "pid=,ppid=,stat=,args="], { encoding: "utf8", maxBuffer: Infinity }).trim().split("\n");
  const all = lines.map((line) => line.trim().split(/ +/)).map(([pid, parent, state, ...args]) => ({ pid, parent, state, command: args.join(" ") }));
  return all.filter(({ state }) => !state.startsWith("Z"));
}

/**
 * Waits until the run has printed `ready`, interrupts it, and waits until all that it started has ended.
 * @param {ReturnType<import("./support/project.mjs").Project["start"]>} run
 * @param {RegExp} ready
 * @param {(said: string) => void} interrupt Gets the first group of `ready`.
 */
async function expectNothingLeft(run, ready, interrupt) {
  await expect.poll(run.output).toMatch(ready);
  const all = livingProcesses();
  const started = new Set([String(run.pid)]);
  for (const pid of started) all.filter(({ parent }) => parent === pid).forEach((child) => started.add(child.pid));
  const left = () => livingProcesses().filter(({ pid }) => started.has(pid)).map(({ command }) => command);
  expect(left()).toEqual(expect.arrayContaining([expect.stringContaining("netproof broker"), expect.stringContaining("--remote-debugging-port")]));

  interrupt(String(run.output().match(ready)?.[1]));
  await expect.poll(left).toEqual([]);
}

/** @type {Record<string, (runner: number, worker: number) => void>} */
const INTERRUPTS = {
  "Ctrl-C": (runner) => process.kill(-runner, "SIGINT"),
  "SIGKILL of the runner": (runner) => process.kill(runner, "SIGKILL"),
  "SIGKILL of the worker": (_, worker) => process.kill(worker, "SIGKILL"),
  "SIGKILL of the process group": (runner) => process.kill(-runner, "SIGKILL"),
};

for (const [launcher, executablePath] of Object.entries({ netproof: undefined, Playwright: SYSTEM_CHROMIUM })) {
  for (const [name, interrupt] of Object.entries(INTERRUPTS)) {
    test(`${name} ends a browser that ${launcher} launched`, async ({ project }) => {
      project.configure({ launchOptions: { args: BROWSER_ARGS, executablePath } });
      project.write("a.spec.mjs", `import { test } from "netproof/playwright";
        test("waits", ({ page, netproof }) => netproof.record(async () => {
          await page.goto(process.env.SHOP + "/cart");
          console.log("worker " + process.pid + " waits");
          await new Promise(() => {});
        }));`);
      const run = project.start([PLAYWRIGHT, "test", "--reporter=list"]);
      await expectNothingLeft(run, /worker (\d+) waits/, (worker) => interrupt(run.pid, Number(worker)));
    });
  }
}

for (const signal of ["SIGINT", "SIGKILL"]) {
  test(`${signal} of the command ends its browser`, async ({ project }) => {
    const run = project.start(["../node_modules/.bin/netproof", "broker", ...BROKER_ARGS]);
    await expectNothingLeft(run, /listening on/, () => process.kill(run.pid, signal));
    expect((await run.ended).code).toBe(signal === "SIGINT" ? 0 : null);
  });
}
