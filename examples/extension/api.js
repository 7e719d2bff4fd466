/**
 * Posts one call to the shop's API.
 * @param {string} api The API's origin.
 * @param {{type: string, item?: string, email?: string, event?: string}} call
 * @returns {Promise<string>} The response's body.
 */
export async function post(api, call) {
  const response = await fetch(new URL("/api", api), {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(call),
  });
  if (!response.ok) throw new Error(`the shop answered ${response.status}`);
  return response.text();
}
