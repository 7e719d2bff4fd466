import { flushBuffer, newTracker, trackPageView, trackStructEvent } from "@snowplow/browser-tracker";
import { collector, openShop } from "../shop.js";

newTracker("shop", collector, { appId: "shop", bufferSize: 10, keepalive: true, credentials: "omit" });
trackPageView();
addEventListener("pagehide", () => flushBuffer());
openShop({
  track: (action, { email }) => trackStructEvent({ category: "shop", action, label: email }),
  flush: () => flushBuffer(),
});
