import mixpanel from "mixpanel-browser";
import { collector, openShop } from "../shop.js";

// It would take a headless browser for a bot.
Object.defineProperty(navigator, "userAgent", { value: navigator.userAgent.replace("Headless", "") });
mixpanel.init("madeup", { api_host: collector, batch_flush_interval_ms: 500 });
openShop({ track: (name, properties) => mixpanel.track(name, properties) });
