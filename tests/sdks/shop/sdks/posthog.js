import { posthog } from "posthog-js";
import { collector, openShop } from "../shop.js";

posthog.init("phc_madeup", {
  api_host: collector,
  // It would take a headless browser for a bot.
  opt_out_useragent_filter: true,
  disable_external_dependency_loading: true,
  request_queue_config: { flush_interval_ms: 500 },
});
openShop({ track: (name, properties) => posthog.capture(name, properties) });
