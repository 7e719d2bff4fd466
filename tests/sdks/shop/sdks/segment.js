import { AnalyticsBrowser } from "@segment/analytics-next";
import { collector, openShop } from "../shop.js";

const { host, protocol } = new URL(collector);
const settings = {
  apiKey: "madeup",
  apiHost: `${host}/v1`,
  protocol: protocol === "https:" ? /** @type {const} */ ("https") : /** @type {const} */ ("http"),
  deliveryStrategy: { strategy: /** @type {const} */ ("batching"), config: { timeout: 500 } },
};
const [analytics] = await AnalyticsBrowser.load(
  { writeKey: "madeup", cdnURL: collector },
  { integrations: { "Segment.io": settings } },
);
// Its promise waits for the batch to be sent.
openShop({ track: (name, properties) => void analytics.track(name, properties) });
