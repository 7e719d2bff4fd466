import mixpanel from "mixpanel-browser";
import { collector, openShop } from "../shop.js";

// It would take a headless browser for a bot.
Object.defineProperty(navigator, "userAgent", { value: navigator.userAgent.replace("Headless", "") });
// It sends nothing on unload while another batch is under way, so batches go only when they are asked for and awaited.
mixpanel.init("madeup", { api_host: collector, batch_flush_interval_ms: 3_600_000 });
const { events } = Reflect.get(mixpanel, "request_batchers");
openShop({
  // The callback comes once the event is in the queue.
  track: (name, properties) => new Promise((queued) => mixpanel.track(name, properties, queued)),
  flush: () => events.flush(),
});
