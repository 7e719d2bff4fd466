import { test as base, expect } from "@playwright/test";
import { assertPasses, NetproofError, startBroker, verdictOf } from "netproof";
import puppeteer from "puppeteer-core";
import { BROKER_ARGS } from "./support/browser.mjs";
import { asLog, NO_THIRD_PARTY, shopFixtures } from "./support/shop.mjs";

const test = base.extend(shopFixtures);

test("Puppeteer proves an absence, and catches a leak", async ({ shop }) => {
  const broker = await startBroker({ args: BROKER_ARGS });
  try {
    const browser = await puppeteer.connect({ browserURL: String(broker.cdpUrl) });
    const page = await browser.newPage();
    const summary = await broker.record(() => page.goto(`${shop.url}/pay`));
    assertPasses(summary, NO_THIRD_PARTY);

    const leak = await broker.record(async () => {
      await page.click("::-p-text(Accept cookies)");
      await page.waitForSelector("output::-p-text(Accepted)");
    });
    expect(() => assertPasses(leak, NO_THIRD_PARTY)).toThrow(/failed +allowed_hosts.*tracker\.test/s);
    expect(verdictOf(leak, NO_THIRD_PARTY)).toMatchObject({ id: "window-2", outcome: "failed" });
    expect([...asLog(summary), ...asLog(leak)]).toEqual(shop.log);
  } finally {
    await broker.close();
  }
});

test("refusals carry a code, and a closed broker leaves no call waiting", async () => {
  const broker = await startBroker({ args: BROKER_ARGS });
  try {
    expect(await broker.start({ id: "idle" })).toEqual({ id: "idle", status: "started" });
    await expect(broker.start({ id: "idle" })).rejects.toMatchObject({ code: "already_open" });
    await expect(broker.end("other")).rejects.toBeInstanceOf(NetproofError);
    // @ts-expect-error -- The flow has started before the window.
    await expect(broker.record(Promise.resolve())).rejects.toThrow("and then a function");
    // @ts-expect-error -- In this order the window's fields would be lost.
    await expect(broker.record(() => {}, { protocols: "auto" })).rejects.toThrow("and then a function");
    const summary = await broker.end("idle");
    expect(() => assertPasses(summary, NO_THIRD_PARTY)).toThrow(expect.objectContaining({ code: "unproven" }));

    /** @type {[any, string | RegExp][]} */
    const noChecks = [
      [undefined, "no check"],
      [{ ignore: ["/a"] }, "no check"],
      [{ maxPerPath: new Map([["/a", 1]]) }, /max_?per_?path/i],
      [{ forbiddenHosts: undefined, requiredMinRequests: 0 }, "forbiddenHosts has no value"],
      [{ requiredMaxRequests: NaN }, "requiredMaxRequests has no value"],
      [{ maxPerType: { quote: 1, order: undefined } }, "order has no value"],
      [{ forbidenHosts: ["ads.test"] }, "forbidenHosts"],
    ];
    for (const [checks, message] of noChecks) expect(() => verdictOf(summary, checks)).toThrow(message);
    // @ts-expect-error -- The summary was not awaited.
    expect(() => assertPasses(Promise.resolve(summary), NO_THIRD_PARTY)).toThrow("Did you await");
  } finally {
    await broker.close();
  }
  await expect(broker.start()).rejects.toMatchObject({ code: "stopped" });
  await expect(fetch(`${broker.cdpUrl}/json/version`)).rejects.toThrow();
  await broker.close();
});

test("a broker that cannot start says why", async () => {
  await expect(startBroker({ binary: "./no-netproof" })).rejects.toThrow("Install netproof again");
  await expect(startBroker({ args: ["--browser=./no-browser"] })).rejects.toThrow(/exited with \d\n.*no-browser/s);
});

test("a later canary is hidden in a window that ends before its own, and can also come with the end", async () => {
  const broker = await startBroker({ args: BROKER_ARGS });
  try {
    const browser = await puppeteer.connect({ browserURL: String(broker.cdpUrl) });
    const [page, phrase] = [await browser.newPage(), "zebra mango tiger lemon"];
    const leak = () => page.goto(`http://nowhere.invalid/${phrase.replaceAll(" ", "-")}`).catch(() => {});
    await broker.record({ canariesLater: ["phrase"] }, async ({ giveCanaries }) => {
      const inner = await broker.record(() => leak().then(() => giveCanaries({ phrase })));
      expect(inner.requests[0].path).toBe("/<redacted>");
    });
    const { id } = await broker.start({ canariesLater: ["phrase"] });
    await leak();
    expect((await broker.end(id, { canaries: { phrase } })).requests[0].canaries).toMatchObject([{ name: "phrase", in: "path" }]);
  } finally {
    await broker.close();
  }
});

test("a broker's own binary also judges its summaries", async () => {
  const binary = process.env.NETPROOF_BINARY;
  const broker = await startBroker({ binary, args: BROKER_ARGS });
  process.env.NETPROOF_BINARY = "no-such-netproof";
  try {
    await expect(broker.prove(NO_THIRD_PARTY, () => {})).rejects.toMatchObject({ code: "unproven" });
  } finally {
    process.env.NETPROOF_BINARY = binary;
    await broker.close();
  }
});
