import { BatchHttpLink } from "@apollo/client/link/batch-http";
import { openShopOn } from "../apollo.js";
import { collector } from "../shop.js";

openShopOn(new BatchHttpLink({ uri: `${collector}/graphql`, batchInterval: 1, fetchOptions: { keepalive: true } }));
