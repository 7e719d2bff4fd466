import { webSocket } from "viem";
import { collector } from "../shop.js";
import { openShopOn } from "../viem.js";

const transport = webSocket(`${collector}/rpc`, { retryCount: 0 });
await transport({}).value?.getRpcClient();
openShopOn(transport);
