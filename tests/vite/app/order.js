const ANALYTICS = `//analytics.test:${location.port}/collect`;

/**
 * @param {string} url
 * @param {object} body
 */
const post = (url, body) => fetch(url, { method: "POST", mode: "no-cors", body: JSON.stringify(body) });

/**
 * What a pull request could add. A build has the one that VITE_CHANGE names.
 * @type {Record<string, (order: string, email: string) => Promise<Response>>}
 */
const CHANGES = {
  host: () => fetch(`//ads.test:${location.port}/bid`, { mode: "no-cors" }),
  endpoint: (order) => fetch(`/api/orders/${order}/cancel`, { method: "POST" }),
  type: () => post(ANALYTICS, { type: "diagnosis_viewed" }),
  canary: (_, email) => post(ANALYTICS, { type: "order_viewed", email }),
};

/** @param {URLSearchParams} query */
export async function showOrder(query) {
  const [order, user, email] = ["order", "user", "email"].map((name) => query.get(name) ?? "");
  await Promise.all([
    fetch(`/api/orders/${order}`),
    post(`/api/users/${user}/receipt`, { email }),
    post(ANALYTICS, [{ type: "page_viewed" }, { type: "order_viewed", release: import.meta.env.VITE_RELEASE }]),
  ]);
  await CHANGES[import.meta.env.VITE_CHANGE]?.(order, email);
}
