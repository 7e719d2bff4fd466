// The example's shop as a fixture, and steps in it.
import { expect } from "@playwright/test";
import { startShop } from "../../../../examples/node/tests/shop.js";

/** @import { Fixtures, Page } from "@playwright/test" */
/** @typedef {Awaited<ReturnType<typeof startShop>>} Shop */

/** @type {Fixtures<{bugs: Parameters<typeof startShop>[0], shop: Shop}>} */
export const shopFixtures = {
  bugs: [{}, { option: true }],
  shop: async ({ bugs }, use) => {
    const shop = await startShop(bugs);
    await use(shop);
    await shop.close();
  },
};

export const NO_ORDER = { forbiddenTypes: ["order"], requiredTypes: ["release_cart"] };
export const NO_THIRD_PARTY = { allowedHosts: ["shop.test"] };

/** @param {Page} page */
export async function cancel(page) {
  await page.getByRole("button", { name: "Cancel" }).click();
  await expect(page.getByRole("status")).toHaveText("Cancelled");
}

/** @type {(page: Page, url: string) => Promise<void>} */
export async function walkToPayment(page, url) {
  await page.goto(`${url}/cart`);
  await page.getByRole("link", { name: "Check out" }).click();
  await page.getByRole("link", { name: "Continue" }).click();
  await page.waitForURL("**/pay");
}

/**
 * A summary's records, as the shop would have logged them.
 * @param {{requests: Pick<import("netproof").RequestRecord, "method" | "host" | "path" | "body">[]}} summary
 */
export const asLog = ({ requests }) => requests.map(({ method, host, path, body }) => `${method} ${host}${path} ${body?.type ?? ""}`.trim());
