import { HttpLink } from "@apollo/client";
import { PersistedQueryLink } from "@apollo/client/link/persisted-queries";
import { openShopOn } from "../apollo.js";
import { collector } from "../shop.js";

/** @param {string} query */
async function sha256(query) {
  const digest = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(query));
  return Array.from(new Uint8Array(digest), (byte) => byte.toString(16).padStart(2, "0")).join("");
}

const http = new HttpLink({ uri: `${collector}/graphql`, fetchOptions: { keepalive: true } });
openShopOn(new PersistedQueryLink({ sha256, useGETForHashedQueries: true }).concat(http));
