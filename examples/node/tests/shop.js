// A shop and its third party, on one loopback server that logs what really reached it.
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";

/**
 * @typedef {object} Bugs
 * @property {boolean} [cancelOrders] Cancel places the order all the same.
 * @property {boolean} [cancelQueuesOrder] Cancel places it 8 seconds later.
 * @property {boolean} [leaksEmail] Some seconds after a sign-up, a pixel gives the address to the third party in Base64.
 * @property {boolean} [tracksOnLeaving] The address page calls the third party as it unloads.
 */

/**
 * @param {string} tracker
 * @param {Bugs} bugs
 * @returns {Record<string, string>}
 */
const pages = (tracker, bugs) => ({
  "/signup": `<form><input name="email" aria-label="Email"><button>Sign up</button></form><output></output>
    <script>
      document.forms[0].onsubmit = async (event) => {
        event.preventDefault();
        const email = event.target.email.value;
        await fetch("/api", { method: "POST", body: JSON.stringify({ type: "sign_up", email }) });
        setTimeout(() => (new Image().src = "${tracker}?visitor=" + btoa(${bugs.leaksEmail} ? email : "anonymous")), 8000);
        document.querySelector("output").textContent = "Welcome";
      };
    </script>`,
  "/cart": `<a href="/address">Check out</a>`,
  "/address": `<a href="/pay">Continue</a>
    <script>if (${bugs.tracksOnLeaving}) onpagehide = () => navigator.sendBeacon("${tracker}")</script>`,
  "/pay": `<button onclick="send('order').then(() => show('Ordered'))">Pay</button>
    <button onclick="cancel()">Cancel</button>
    <button onclick="fetch('${tracker}', { mode: 'no-cors' }).then(() => show('Accepted'))">Accept cookies</button>
    <output></output>
    <script>
      const send = (type) => fetch("/api", { method: "POST", body: JSON.stringify({ type }) });
      const show = (status) => (document.querySelector("output").textContent = status);
      async function cancel() {
        if (${bugs.cancelOrders}) await send("order");
        if (${bugs.cancelQueuesOrder}) setTimeout(() => send("order"), 8000);
        await send("release_cart");
        show("Cancelled");
      }
    </script>`,
});

/** @param {Bugs} bugs */
export async function startShop(bugs) {
  /** Each request as `METHOD host/path`, followed by its body's type if it has one. @type {string[]} */
  const log = [];
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  const html = pages(`http://tracker.test:${port}/collect`, bugs);

  server.on("request", async (request, response) => {
    const { hostname, pathname } = new URL(`http://${request.headers.host}${request.url}`);
    const body = await text(request);
    log.push(`${request.method} ${hostname}${pathname} ${body.startsWith("{") ? JSON.parse(body).type : ""}`.trim());
    // The inline icon spares a request for /favicon.ico, which could fall on either side of a window's edge.
    response.setHeader("content-type", "text/html");
    response.end(pathname in html ? `<!doctype html><link rel="icon" href="data:,">${html[pathname]}` : "");
  });

  return {
    url: `http://shop.test:${port}`,
    log,
    async close() {
      server.close().closeAllConnections();
      await once(server, "close");
    },
  };
}
