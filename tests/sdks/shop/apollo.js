import { ApolloClient, InMemoryCache, gql } from "@apollo/client";
import { openShop } from "./shop.js";

/** @param {import("@apollo/client").ApolloLink} link */
export function openShopOn(link) {
  const client = new ApolloClient({ link, cache: new InMemoryCache() });
  openShop({
    track: (name, variables) => {
      const query = gql(`query ${name}($email: String) { shop(email: $email) }`);
      // The collector is no GraphQL server, so its answers are of no use.
      client.query({ query, variables, fetchPolicy: "no-cache" }).catch(() => {});
    },
  });
}
