import * as Sentry from "@sentry/browser";
import { collector, openShop } from "../shop.js";

Sentry.init({ dsn: `${collector.replace("://", "://madeup@")}/1`, release: "shop@1" });
// It drops an error that is like the one before.
let errors = 0;
openShop({
  // Its types are those of its items: `feedback`, or else `event`.
  track: (name, { email }) =>
    name === "feedback"
      ? Sentry.captureFeedback({ message: "The cart is slow", email })
      : Sentry.captureException(new Error(`${name} ${errors++}`), { user: { email } }),
  flush: () => Sentry.flush(),
});
