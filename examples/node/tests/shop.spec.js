import { test as base, expect } from "../fixture.js";
import { asLog, startShop } from "./shop.js";

/** @import { Fixtures, Page } from "@playwright/test" */
/** @import { Checks } from "../fixture.js" */

/** @type {Fixtures<{bugs: import("./shop.js").Bugs, shop: Awaited<ReturnType<typeof startShop>>}>} */
const fixtures = {
  bugs: [{}, { option: true }],
  shop: async ({ bugs }, use) => {
    const shop = await startShop(bugs);
    await use(shop);
    await shop.close();
  },
};
const test = base.extend(fixtures);

/** @type {Checks} */
const NO_ORDER = { forbiddenTypes: ["order"], requiredTypes: ["release_cart"] };
/** @type {Checks} */
const NO_THIRD_PARTY = { allowedHosts: ["shop.test"], requiredMinRequests: 3 };
const THREE_PAGES = ["GET shop.test/cart", "GET shop.test/address", "GET shop.test/pay"];

/** @type {(page: Page, name: string, status: string) => Promise<void>} */
async function press(page, name, status) {
  await page.getByRole("button", { name }).click();
  await expect(page.getByRole("status")).toHaveText(status);
}

/** @type {(page: Page, url: string) => Promise<void>} */
async function walkToPayment(page, url) {
  await page.goto(`${url}/cart`);
  await page.getByRole("link", { name: "Check out" }).click();
  await page.getByRole("link", { name: "Continue" }).click();
  await page.waitForURL("**/pay");
}

test("Cancel sends no order", async ({ page, netproof, shop }) => {
  await page.goto(`${shop.url}/pay`);
  const summary = await netproof.record({ id: "cancel", bodyJsonFields: ["type"] }, () => press(page, "Cancel", "Cancelled"));

  netproof.expectAbsence(summary, NO_ORDER);
  expect(shop.log).toEqual(["GET shop.test/pay", "POST shop.test/api release_cart"]);
  expect(asLog(summary)).toEqual(shop.log.slice(1));
});

test("a three-page checkout calls no third party before consent", async ({ page, netproof, shop }) => {
  const before = await netproof.record({ id: "before-consent" }, () => walkToPayment(page, shop.url));
  netproof.expectAbsence(before, NO_THIRD_PARTY);
  expect(shop.log).toEqual(THREE_PAGES);
  expect(asLog(before)).toEqual(THREE_PAGES);

  const after = await netproof.record({ id: "consent" }, () => press(page, "Accept cookies", "Accepted"));
  expect(asLog(after)).toEqual(["GET tracker.test/collect"]);
  expect(shop.log).toEqual([...THREE_PAGES, ...asLog(after)]);
});

test.describe("in a shop with bugs", () => {
  test.use({ bugs: { cancelOrders: true, tracksOnLeaving: true } });

  test("the order that Cancel sends is caught", async ({ page, netproof, shop }) => {
    await page.goto(`${shop.url}/pay`);
    const summary = await netproof.record({ id: "cancel", bodyJsonFields: ["type"] }, () => press(page, "Cancel", "Cancelled"));

    expect(() => netproof.expectAbsence(summary, NO_ORDER)).toThrow(/exited with 1\n.*failed +forbidden_types/s);
    expect(() => netproof.expectAbsence(summary, { maxPerPath: { "/api": 1 } })).toThrow(/failed +max_per_path/);
    expect(shop.log).toContain("POST shop.test/api order");
    expect(asLog(summary)).toEqual(shop.log.slice(1));
  });

  test("a beacon sent between two pages is caught", async ({ page, netproof, shop }) => {
    const summary = await netproof.record({ id: "before-consent" }, () => walkToPayment(page, shop.url));

    expect(() => netproof.expectAbsence(summary, NO_THIRD_PARTY)).toThrow(/exited with 1\n.*tracker\.test/s);
    await expect.poll(() => shop.log).toContain("POST tracker.test/collect");
    expect(asLog(summary).sort()).toEqual(shop.log.toSorted());
  });
});

test("a partial window proves no absence", async ({ page, netproof, shop }) => {
  const summary = await netproof.record({ id: "capped", maxRequests: 1 }, () => walkToPayment(page, shop.url));
  expect(() => netproof.expectAbsence(summary, NO_THIRD_PARTY)).toThrow(/exited with 3\n.*max_requests/s);
});

test("a flow that throws leaves its summary, and frees its id", async ({ netproof }, testInfo) => {
  await expect(netproof.record({ id: "flow" }, () => Promise.reject(new Error("no such button")))).rejects.toThrow("no such button");
  const summary = await netproof.record({ id: "flow" }, async () => {});

  expect(testInfo.attachments.map(({ name }) => name)).toEqual(["netproof-1-flow.json", "netproof-2-flow.json"]);
  expect(() => netproof.expectAbsence(summary, {})).toThrow("needs a check");
  expect(() => netproof.expectAbsence(summary, { allowedHosts: [] })).toThrow("allowedHosts is empty");
});
