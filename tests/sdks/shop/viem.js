import { createClient } from "viem";
import { getBlockNumber, sendRawTransaction } from "viem/actions";
import { openShop } from "./shop.js";

/** @param {import("viem").Transport} transport */
export function openShopOn(transport) {
  const client = createClient({ transport, cacheTime: 0 });
  /** @param {string} method */
  const call = (method) =>
    method === "eth_sendRawTransaction"
      ? sendRawTransaction(client, { serializedTransaction: "0x02c0" })
      : getBlockNumber(client);
  // The collector is no node, so its answers are of no use.
  openShop({ track: (method) => void call(method).catch(() => {}) });
}
