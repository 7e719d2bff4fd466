// The example wallet, as it is and with each fault. The server's own log is the truth.
import { once } from "node:events";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, test as base } from "netproof/playwright";
import { PACKAGE, test as inProject } from "./support/project.mjs";

const EXAMPLES = join(PACKAGE, "../../examples");
const FAULTS = JSON.parse(readFileSync(join(PACKAGE, "../../tests/fixtures/wallet-faults.json"), "utf8"));
const SEND = "eth_sendRawTransaction";

/** @type {import("@playwright/test").Fixtures<{fault: string, api: {url: string, log: string[]}}, {}, import("netproof/playwright").NetproofOptions>} */
const fixtures = {
  fault: ["", { option: true }],

  netproofExtension: async ({ fault }, use, testInfo) => {
    const build = testInfo.outputPath("wallet");
    cpSync(join(EXAMPLES, "extension"), build, { recursive: true });
    const edit = (/** @type {{file: string, from: string, to: string}} */ { file, from, to }) =>
      writeFileSync(join(build, file), readFileSync(join(build, file), "utf8").replace(from, to));
    // This server has no sockets.
    edit({ file: "wallet.js", from: "await callBySocket(", to: "await callByHttp(" });
    if (fault) edit(FAULTS[fault]);
    await use(build);
  },

  // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern.
  api: async ({}, use) => {
    const api = { url: "", log: /** @type {string[]} */ ([]) };
    const server = createServer(async (request, response) => {
      api.log.push(`${request.url} ${Buffer.concat(await request.toArray())}`);
      const file = { "/dapp": ["text/html", "index.html"], "/dapp.js": ["text/javascript", "dapp.js"] }[String(request.url)];
      if (file) return response.setHeader("content-type", file[0]).end(readFileSync(join(EXAMPLES, "dapp", file[1])));
      return response.end(JSON.stringify({ rpc: `${api.url}/rpc`, blocked: [], result: "0x1" }));
    }).listen(0, "127.0.0.1");
    await once(server, "listening");
    api.url = `http://shop.localhost:${/** @type {import("node:net").AddressInfo} */ (server.address()).port}`;
    await use(api);
    server.close().closeAllConnections();
  },
};
const test = base.extend(fixtures);

/** @type {(page: import("@playwright/test").Page, name: string, status: string) => Promise<void>} */
async function press(page, name, status) {
  await page.getByRole("button", { name }).click();
  await expect(page.getByRole("status")).toHaveText(status);
}

/**
 * Runs `proof` on the wallet as it is, and on one with the fault, whose request has `sign` in the server's log.
 * @param {string} title
 * @param {{fault: string, sign: string, verdict: string}} bad
 * @param {(given: Pick<import("@playwright/test").PlaywrightTestArgs, "page" | "context"> & {netproof: import("netproof/playwright").Netproof, home: string, dapp: string}) => Promise<unknown>} proof
 */
function passesAndFails(title, { fault, sign, verdict }, proof) {
  for (const isGood of [true, false]) {
    test.describe(() => {
      test.use({ fault: isGood ? "" : fault });
      test(`${title}: ${isGood ? "passes" : `fails on a build that ${fault}`}`, async ({ page, context, netproof, extensionId, api }) => {
        const proving = proof({ page, context, netproof, home: `chrome-extension://${extensionId}/home.html?api=${api.url}`, dapp: `${api.url}/dapp` });
        if (isGood) await proving;
        else await expect(proving).rejects.toMatchObject({ code: "failed", message: expect.stringContaining(verdict) });
        expect(api.log.filter((line) => line.includes(sign))).toHaveLength(isGood ? 0 : 1);
      });
    });
  }
}

passesAndFails("the phrase never leaves", { fault: "backs up its phrase", sign: "/backup", verdict: "phrase in " }, async ({ page, netproof, home }) => {
  await page.goto(home);
  await netproof.prove({ canariesLater: ["phrase"], forbiddenRequests: ["canary=phrase"] }, async ({ giveCanaries }) => {
    await press(page, "Create wallet", "Created");
    giveCanaries({ phrase: await page.getByTestId("phrase").innerText() });
  });
});

passesAndFails("nothing is tracked after opting out", { fault: "forgets the opt-out", sign: "heartbeat", verdict: "track" }, async ({ page, netproof, home }) => {
  await page.goto(home);
  await press(page, "Create wallet", "Created");
  await press(page, "Opt out", "Opted out");
  await netproof.prove({ forbiddenTypes: ["track"] }, async () => {
    await netproof.restartWorker();
    await press(page, "Refresh", "Refreshed");
  });
});

passesAndFails("no transaction follows Reject", { fault: "sends by an alarm", sign: SEND, verdict: SEND }, async ({ page, context, netproof, dapp }) => {
  await page.goto(dapp);
  await netproof.prove({ forbiddenTypes: [SEND], requiredTypes: ["eth_estimateGas"] }, async () => {
    const [approval] = await Promise.all([context.waitForEvent("page"), page.getByRole("button", { name: "Pay" }).click()]);
    await approval.waitForLoadState();
    // The window closes itself before the click is confirmed.
    await approval.getByRole("button", { name: "Reject" }).click().catch(() => {});
    await expect(page.getByRole("status")).toHaveText("Rejected");
  });
});

test("a window with a tail takes a later canary, and one that never came is an error", async ({ page, netproof, extensionId, api }) => {
  await page.goto(`chrome-extension://${extensionId}/home.html?api=${api.url}`);
  await expect(netproof.record({ canariesLater: ["phrase"] }, () => {})).rejects.toThrow("phrase, whose value never came");
  const summary = await netproof.record({ canariesLater: ["phrase"] }, async ({ giveCanaries }) => {
    await press(page, "Create wallet", "Created");
    giveCanaries({ phrase: await page.getByTestId("phrase").innerText() });
  });
  await expect(summary).toPassChecks({ forbiddenRequests: ["canary=phrase"], requiredRequests: ["POST /api"] });
});

inProject("the install is covered on request and by a baseline, and the usual fixture is told the option", async ({ project, shop }) => {
  project.write("dist/manifest.json", JSON.stringify({ manifest_version: 3, name: "Eager", version: "1", background: { service_worker: "worker.js" } }));
  project.write("dist/worker.js", `chrome.runtime.onInstalled.addListener(() => fetch("${shop.url}/installed", { mode: "no-cors" }))`);
  project.write("wallet.spec.mjs", `import { test } from "netproof/playwright";
    const quiet = ({ netproof }) => netproof.prove({ forbiddenRequests: ["/installed"] }, () => {});
    test.describe(() => { test.use({ netproofExtension: { path: "dist", coverInstall: true } }); test("covers", quiet); });
    test.describe(() => { test.use({ netproofExtension: "dist", netproofBaseline: "baseline.json" }); test("baseline", ({ page }) => {}); });
    test("usual", quiet);`);
  expect(await project.test(["--update-snapshots"])).toEqual({
    covers: expect.stringMatching(/failed.*GET shop.test\/installed/s),
    baseline: "passed",
    usual: expect.stringContaining("netproofExtension"),
  });
  expect(readFileSync(join(project.folder, "baseline.json"), "utf8")).toContain("GET /installed");
});
