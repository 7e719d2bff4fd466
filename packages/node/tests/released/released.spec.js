// client.js and fixture.js are those of the first release, unchanged. People have copies of them in their projects.
import { asLog, cancel, NO_ORDER, NO_THIRD_PARTY, shopFixtures, walkToPayment } from "../support/shop.mjs";
import { test as base, expect } from "./fixture.js";

const test = base.extend(shopFixtures);

test("the released fixture proves an absence, and refuses a partial window", async ({ page, netproof, shop }) => {
  const capped = await netproof.record({ id: "capped", maxRequests: 1 }, () => walkToPayment(page, shop.url));
  expect(() => netproof.expectAbsence(capped, NO_THIRD_PARTY)).toThrow(/exited with 3\n.*max_requests/s);

  const summary = await netproof.record({ id: "cancel", bodyJsonFields: ["type"] }, () => cancel(page));
  netproof.expectAbsence(summary, NO_ORDER);
  expect(asLog(summary)).toEqual(shop.log.slice(3));
});

test("the released client gets the broker's codes", async ({ broker }) => {
  await expect(broker.end("other")).rejects.toMatchObject({ name: "BrokerError", code: "not_open" });
});

test.describe(() => {
  test.use({ bugs: { cancelOrders: true } });

  test("the released fixture catches a leak", async ({ page, netproof, shop }) => {
    await page.goto(`${shop.url}/pay`);
    const summary = await netproof.record({ id: "cancel", bodyJsonFields: ["type"] }, () => cancel(page));
    expect(() => netproof.expectAbsence(summary, NO_ORDER)).toThrow(/exited with 1\n.*failed +forbidden_types/s);
    expect(() => netproof.expectAbsence(summary, { maxPerPath: { "/api": 1 } })).toThrow(/failed +max_per_path/);
  });
});
