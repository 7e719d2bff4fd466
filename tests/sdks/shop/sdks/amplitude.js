import * as amplitude from "@amplitude/analytics-browser";
import { collector, openShop } from "../shop.js";

await amplitude.init("0123456789abcdef0123456789abcdef", {
  serverUrl: `${collector}/2/httpapi`,
  remoteConfig: { fetchRemoteConfig: false },
  enableDiagnostics: false,
  flushIntervalMillis: 500,
}).promise;
// Amplitude leaves the last flush to the page.
addEventListener("pagehide", () => {
  amplitude.setTransport("beacon");
  amplitude.flush();
});
openShop({ track: (name, properties) => void amplitude.track(name, properties) });
