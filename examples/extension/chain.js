// JSON-RPC calls to a chain's node, by HTTP and by WebSocket.

/** @typedef {{rpc: string, socket: string}} Chain The URLs of a node. */

/**
 * @param {string} method
 * @param {unknown[]} params
 */
function request(method, params) {
  return JSON.stringify({ jsonrpc: "2.0", id: 1, method, params });
}

/**
 * @param {Chain} chain
 * @param {string} method
 * @param {unknown[]} params
 * @returns {Promise<string>}
 */
export async function callByHttp({ rpc }, method, params) {
  const headers = { "content-type": "application/json" };
  const response = await fetch(rpc, { method: "POST", headers, body: request(method, params) });
  if (!response.ok) throw new Error(`the node answered ${response.status}`);
  return (await response.json()).result;
}

/**
 * @param {Chain} chain
 * @param {string} method
 * @param {unknown[]} params
 * @returns {Promise<string>}
 */
export async function callBySocket({ socket }, method, params) {
  const connection = new WebSocket(socket);
  const reply = await new Promise((resolve, reject) => {
    connection.onopen = () => connection.send(request(method, params));
    connection.onmessage = ({ data }) => resolve(data);
    connection.onclose = () => reject(new Error("the node's socket closed"));
  });
  connection.close();
  return JSON.parse(reply).result;
}
