// Makes the wallet's recovery phrase, in the service worker. The phrase is only a placeholder, and guards nothing.

import { startAnalytics, track } from "./analytics.js";
import { answer } from "./messages.js";

const WORDS = `anchor basket candle desert engine falcon garden hammer island jungle kettle ladder meadow napkin orchard pepper
  quarter ribbon saddle tunnel umbrella velvet walnut yellow zebra blanket copper dolphin ember feather granite harbor`.split(/\s+/);

answer("create_wallet", async ({ api }) => {
  const words = Array.from(crypto.getRandomValues(new Uint8Array(12)), (byte) => WORDS[byte % WORDS.length]);
  await startAnalytics(api);
  await track("wallet_created");
  return words.join(" ");
});

answer("refresh", async () => {
  await track("balance_viewed");
  return "Refreshed";
});
