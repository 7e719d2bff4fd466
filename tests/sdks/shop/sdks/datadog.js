import { datadogRum } from "@datadog/browser-rum";
import { collector, openShop } from "../shop.js";

datadogRum.init({
  applicationId: "madeup",
  clientToken: "pubmadeup",
  proxy: ({ path, parameters }) => `${collector}${path}?${parameters}`,
  sessionReplaySampleRate: 0,
});
while (!datadogRum.getInternalContext()) {
  await new Promise((resolve) => setTimeout(resolve, 10));
}
openShop({
  track: (name, properties) => datadogRum.addAction(name, properties),
  // It sends every 30 seconds, and when a page is about to go.
  flush: () => dispatchEvent(Object.assign(new Event("beforeunload"), { __ddIsTrusted: true })),
});
