import { expect, test } from "@playwright/test";
import { startBroker } from "../client.js";

test("a broker that cannot start says why", async () => {
  await expect(startBroker({ binary: "./no-netproof" })).rejects.toThrow("Install netproof");
  await expect(startBroker({ args: ["--browser=./no-browser"] })).rejects.toThrow(/exited with \d\n.*no-browser/s);
});

test("refusals carry the broker's code, and a closed broker leaves no call waiting", async ({ launchOptions }) => {
  const broker = await startBroker({ args: launchOptions.args?.map((arg) => `--browser-arg=${arg}`) });
  try {
    expect(await broker.start({ id: "idle" })).toEqual({ id: "idle", status: "started" });
    await expect(broker.start({ id: "idle" })).rejects.toMatchObject({ code: "already_open" });
    // A browser that never loaded anything proves nothing.
    expect(await broker.end("idle")).toMatchObject({ id: "idle", status: "unavailable", totalRequests: 0 });
    await expect(broker.end("other")).rejects.toMatchObject({ code: "not_open" });
  } finally {
    await broker.close();
  }
  await expect(broker.start({ id: "late" })).rejects.toMatchObject({ code: "stopped" });
  await expect(fetch(`${broker.cdpUrl}/json/version`)).rejects.toThrow();
  await broker.close();
});
