import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "@playwright/test";
import { BROWSER_ARGS, SYSTEM_CHROMIUM } from "./support/browser.mjs";
import { PACKAGE, test } from "./support/project.mjs";

/** Neither test names netproof. With LEAK, one of them calls a third party. */
const SPEC = `import { expect, test } from "netproof/playwright";
  test("cart", ({ page }) => page.goto(process.env.SHOP + "/cart"));
  test("pay", async ({ page }) => {
    await page.goto(process.env.SHOP + "/pay");
    await page.getByRole("button", { name: process.env.LEAK ? "Accept cookies" : "Cancel" }).click();
    await expect(page.getByRole("status")).not.toBeEmpty();
    expect(process.env.FAIL).toBeUndefined();
  });`;
const PASSED = { cart: "passed", pay: "passed" };
const LEAK = { LEAK: "1" };

test("one file is written by several workers, catches a new host, and is renewed", async ({ project }) => {
  const netproofBaseline = { file: "network.baseline.json", window: { protocols: "auto" } };
  project.configure({ netproofBaseline, launchOptions: { args: BROWSER_ARGS, executablePath: SYSTEM_CHROMIUM } });
  project.write("shop.spec.mjs", SPEC);
  const path = join(project.folder, netproofBaseline.file);
  const hosts = () => JSON.parse(readFileSync(path, "utf8")).hosts;

  expect(await project.test(["--grep=cart"])).toEqual({ cart: expect.stringMatching(/no baseline at .*--update-snapshots/) });
  expect(existsSync(path)).toBe(false);

  expect(await project.test(["--update-snapshots", "--workers=2"])).toEqual(PASSED);
  const shop = { endpoints: { "GET /cart": {}, "GET /pay": {}, "POST /api": { types: ["release_cart"] } } };
  expect(hosts()).toEqual({ "shop.test": shop });

  expect(await project.test([], LEAK)).toEqual({ cart: "passed", pay: expect.stringMatching(/new host tracker\.test.*--update-snapshots/s) });
  expect(readdirSync(join(project.folder, "test-results/shop-pay"))).toContain("netproof-report-1.html");
  expect(await project.test(["--grep=pay", "--update-snapshots"], { ...LEAK, FAIL: "1" })).toEqual({ pay: expect.stringContaining("toBeUndefined") });
  expect(hosts()).toEqual({ "shop.test": shop });

  expect(await project.test(["--grep=pay", "--update-snapshots=all"], LEAK)).toEqual({ pay: "passed" });
  expect(hosts()).toEqual({ "shop.test": shop, "tracker.test": { endpoints: { "GET /collect": {} } } });
});

test("each test can have a file of its own, and one with no page gets none", async ({ project }) => {
  project.configure({ netproofBaseline: true });
  project.write("shop.spec.mjs", `${SPEC} test("no page", () => {});`);
  const folder = join(project.folder, "shop.spec.mjs-snapshots");
  const hosts = () => readdirSync(folder).map((name) => Object.keys(JSON.parse(readFileSync(join(folder, name), "utf8")).hosts));
  const refused = { "no page": expect.stringContaining("this test had no page loaded") };

  expect(await project.test(["--update-snapshots"], LEAK)).toEqual({ ...PASSED, ...refused });
  expect(readdirSync(folder).join()).toMatch(/^cart-\w{8}-baseline\.json,pay-\w{8}-baseline\.json$/);
  expect(hosts()).toEqual([["shop.test"], ["shop.test", "tracker.test"]]);

  expect(await project.test(["--grep=pay", "--update-snapshots=all"])).toEqual({ pay: "passed" });
  expect(hosts()).toEqual([["shop.test"], ["shop.test"]]);
  expect(await project.test([], LEAK)).toEqual({ cart: "passed", pay: expect.stringContaining("new host tracker.test"), "no page": expect.stringContaining("no baseline at") });
});

test("what a page sends as the test ends is read", async ({ project, shop }) => {
  project.configure({ netproofBaseline: { file: "baseline.json", window: { protocols: "auto" } } });
  project.write("shop.spec.mjs", `import { test } from "netproof/playwright";
    test("leaves", async ({ page }) => {
      await page.goto(process.env.SHOP + "/pay");
      await page.evaluate(() => addEventListener("pagehide", () => navigator.sendBeacon("/left", '{"type": "left"}')));
    });`);
  expect(await project.test(["--update-snapshots"])).toEqual({ leaves: "passed" });
  const { endpoints } = JSON.parse(readFileSync(join(project.folder, "baseline.json"), "utf8")).hosts["shop.test"];
  expect(endpoints).toEqual({ "GET /pay": {}, "POST /left": { types: ["left"] } });
  expect(shop.log).toContain("POST shop.test/left left");
});

test("it works on the oldest Playwright that the package accepts, also for a test that closes its own page", async ({ project }) => {
  const { peerDependencies } = JSON.parse(readFileSync(join(PACKAGE, "package.json"), "utf8"));
  expect(`^${project.useOldestPlaywright()}`).toBe(peerDependencies["@playwright/test"]);
  project.configure({ netproofBaseline: "baseline.json" });
  project.write("shop.spec.mjs", `${SPEC}
    test("closes", async ({ page }) => { await page.goto(process.env.SHOP + "/cart"); await page.close(); });
    test("proves", ({ page, netproof }) => netproof.prove({ allowedHosts: ["shop.test"] }, () => page.goto(process.env.SHOP + "/cart")));`);
  expect(await project.test(["--update-snapshots"])).toEqual({ ...PASSED, closes: "passed", proves: "passed" });
  expect(await project.test(["--grep=pay"], LEAK)).toEqual({ pay: expect.stringContaining("new host tracker.test") });
});
