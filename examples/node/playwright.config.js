import { defineConfig } from "@playwright/test";

export default defineConfig({
  testDir: "tests",
  forbidOnly: true,
  reporter: "list",
  timeout: 120_000,
  expect: { timeout: 30_000 },
  use: {
    // The shop and its third party are on loopback, and no other name resolves.
    launchOptions: { args: ["--host-resolver-rules=MAP *.test 127.0.0.1, MAP * ~NOTFOUND"] },
  },
});
