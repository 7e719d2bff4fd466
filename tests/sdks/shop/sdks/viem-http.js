import { http } from "viem";
import { collector } from "../shop.js";
import { openShopOn } from "../viem.js";

openShopOn(http(`${collector}/rpc`, { batch: true, retryCount: 0, fetchOptions: { keepalive: true } }));
