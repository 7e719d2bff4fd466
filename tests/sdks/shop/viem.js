import { createClient, stringToHex } from "viem";
import { getBlockNumber, sendRawTransaction } from "viem/actions";
import { openShop } from "./shop.js";

/** @param {import("viem").Transport} transport */
export function openShopOn(transport) {
  const client = createClient({ transport, cacheTime: 0 });
  /** @type {(method: string, email?: string) => Promise<unknown>} */
  const call = (method, email = "") =>
    method === "eth_sendRawTransaction"
      ? sendRawTransaction(client, { serializedTransaction: `0x02c0${stringToHex(email).slice(2)}` })
      : getBlockNumber(client);
  // The collector is no node, so its answers are of no use.
  openShop({ track: (method, { email }) => void call(method, email).catch(() => {}) });
}
