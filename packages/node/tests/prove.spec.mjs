import { expect } from "@playwright/test";
import { BROWSER_ARGS, SYSTEM_CHROMIUM } from "./support/browser.mjs";
import { test } from "./support/project.mjs";

test.use({ bugs: { cancelQueuesOrder: true, leaksEmail: true } });

const SPEC = `import { expect, test } from "netproof/playwright";
  async function cancel({ page, netproof }, options) {
    await page.goto(process.env.SHOP + "/pay");
    return netproof.prove(options, () => page.getByRole("button", { name: "Cancel" }).click());
  }
  test("queued", ({ page, netproof }) => cancel({ page, netproof }, { forbiddenTypes: ["order"] }));
  test("absent", async ({ page, netproof }) => {
    const summary = await cancel({ page, netproof }, { id: "own", maxRequests: 50, forbiddenRequests: ["body.type=refund"] });
    expect(summary).toMatchObject({ id: "own", projectedBodyFields: ["type"], scope: { fastForwardMs: 60000 } });
  });
  test("nothing typed", ({ page, netproof }) => cancel({ page, netproof }, {}));
  test("misspelt", ({ netproof }) => netproof.prove({ forbidenTypes: ["order"] }, () => {}));
  test("leak", ({ page, netproof }) => netproof.prove(async () => {
    await page.goto(process.env.SHOP + "/signup");
    await page.getByLabel("Email").fill("jane@example.test");
    await page.getByRole("button").click();
  }));`;

test("prove reads what its checks need, and finishes the visit", async ({ project, shop }) => {
  test.slow();
  project.write("shop.spec.mjs", SPEC);
  expect(await project.test()).toEqual({
    queued: expect.stringMatching(/failed +forbidden_types/),
    absent: "passed",
    "nothing typed": expect.stringMatching(/nothing was typed.*allowedHosts: \["shop\.test"\]/),
    misspelt: expect.stringContaining("forbidenTypes is neither a check nor an option"),
    leak: expect.stringMatching(/typed\.email in a query as base64.*tracker\.test/s),
  });
  expect(shop.log).toEqual(expect.arrayContaining(["POST shop.test/api order", "GET tracker.test/collect"]));
});

const UPLOADS = `import { test } from "netproof/playwright";
  // As many libraries do it: the field is in no document, and is emptied at once.
  const upload = (file, checks) => async ({ page, netproof }) => {
    await page.goto(process.env.SHOP + "/pay");
    await page.getByRole("button", { name: "Cancel" }).evaluate((button) => button.onclick = () => {
      const field = Object.assign(document.createElement("input"), { type: "file" });
      field.onchange = () => {
        const body = new FormData();
        body.set("list", field.files[0]);
        field.value = "";
        fetch("/upload", { method: "POST", body });
      };
      field.click();
    });
    await netproof.prove(checks, async () => {
      const [chooser, answer] = [page.waitForEvent("filechooser"), page.waitForResponse("**/upload")];
      await page.getByRole("button", { name: "Cancel" }).click();
      await (await chooser).setFiles(file);
      await answer;
    });
  };
  const neverSent = { canaries: { who: "jane@example.test" }, forbiddenRequests: ["canary=who"] };
  const inMemory = (text) => ({ name: "list.csv", mimeType: "text/csv", buffer: Buffer.from(text) });
  test("no event", upload("list.csv", { forbiddenTypes: ["track"] }));
  test("from disk", upload("list.csv", neverSent));
  test("from memory", upload(inMemory("john@example.test"), neverSent));
  test("leak from memory", upload(inMemory("jane@example.test"), neverSent));`;

test("a file from disk is no event, and one from memory is searched", async ({ project }) => {
  test.slow();
  // To a browser that it has not launched, Playwright gives every file from memory.
  project.configure({ launchOptions: { args: BROWSER_ARGS, executablePath: SYSTEM_CHROMIUM } });
  project.write("list.csv", "john@example.test");
  project.write("uploads.spec.mjs", UPLOADS);
  expect(await project.test()).toEqual({
    "no event": "passed",
    "from disk": expect.stringMatching(/unproven +forbidden_requests.*a file from disk/s),
    "from memory": "passed",
    "leak from memory": expect.stringMatching(/failed +forbidden_requests/),
  });
});
