/**
 * Runs on an expression's result in a React Native app, where the debugger cannot await a promise.
 * Gives a box whose `key` is "" until the result has settled, and then a letter and a text:
 * "v" and the value as JSON, "e" and what was thrown, or "l" for a value that is too large.
 * @this {any}
 * @param {string} key
 * @param {number} maxLength
 * @returns {Record<string, string>}
 */
export default function (key, maxLength) {
  const box = { [key]: "" };
  /** @param {unknown} error */
  const fail = (error) => {
    box[key] = `e${String(error).slice(0, maxLength)}`;
  };
  /** @param {unknown} result */
  const succeed = (result) => {
    try {
      const json =
        JSON.stringify(result, (_key, value) => {
          if (typeof value === "bigint") return `${value}n`;
          return typeof value === "number" && value - value !== 0 ? `${value}` : value;
        }) ?? "null";
      box[key] = json.length > maxLength ? "l" : `v${json}`;
    } catch (error) {
      fail(error);
    }
  };
  if (typeof this.then === "function") this.then(succeed, fail);
  else succeed(this);
  return box;
}
