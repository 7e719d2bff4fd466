/**
 * Runs on an expression's result, so that one which is too large never leaves the page.
 * @this {unknown}
 * @param {number} maxLength
 * @returns {Promise<string | null>}
 */
export default async function (maxLength) {
  // JSON has no NaN, Infinity or BigInt, so those come as their text.
  const json =
    JSON.stringify(await this, (_key, value) => {
      if (typeof value === "bigint") return `${value}n`;
      return typeof value === "number" && value - value !== 0 ? `${value}` : value;
    }) ?? "null";
  return json.length > maxLength ? null : json;
}
