// The wallet's analytics, in the service worker. They begin when a wallet is created.

import { post } from "./api.js";
import { answer } from "./messages.js";

/** Chromium stops an idle worker, and only what is in storage outlives that. @type {Promise<{api?: string, hasOptedOut?: boolean}>} */
const settings = chrome.storage.local.get(["api", "hasOptedOut"]);

/** @param {string} api */
export async function startAnalytics(api) {
  (await settings).api = api;
  await chrome.storage.local.set({ api });
  await chrome.alarms.create("heartbeat", { periodInMinutes: 30 });
}

/** @param {string} event */
export async function track(event) {
  const { api, hasOptedOut } = await settings;
  if (api && !hasOptedOut) await post(api, { type: "track", event });
}

answer("opt_out", async () => {
  (await settings).hasOptedOut = true;
  await chrome.storage.local.set({ hasOptedOut: true });
  return "Opted out";
});

chrome.alarms.onAlarm.addListener(({ name }) => {
  if (name === "heartbeat") track("heartbeat");
});
