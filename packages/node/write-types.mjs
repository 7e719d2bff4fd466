// Writes types/generated.d.ts from the JSON Schemas in config/. With --check, fails if that would change it.
import { readFileSync, writeFileSync } from "node:fs";
import { compile } from "json-schema-to-typescript";

const OUT = new URL("types/generated.d.ts", import.meta.url);
/** TypeScript and the DOM have these names already. */
const RENAMED = { Record: "RequestRecord", Window: "WindowParams" };

/** @param {string} name */
const renamed = (name) => Object.entries(RENAMED).find(([old]) => old === name)?.[1] ?? name;

/** @param {string} name */
function read(name) {
  const text = readFileSync(new URL(`../../config/${name}.schema.json`, import.meta.url), "utf8");
  return JSON.parse(text, (key, value) => {
    if (key === "$ref") return value.replace(/\w+$/, renamed);
    // A reference with keys beside it would be compiled as a copy under a numbered name.
    if (value?.$ref) return { description: value.description, tsType: value.$ref.split("/").at(-1) };
    return value;
  });
}

/** @type {Record<string, any>} */
const definitions = {};
for (const name of ["summary", "window", "checks", "verdict", "baseline"]) {
  const { $defs, ...root } = read(name);
  for (const [title, schema] of Object.entries({ [root.title]: root, ...$defs })) {
    definitions[renamed(title)] = { ...schema, title: renamed(title) };
  }
}

// netproof takes these fields in camel case too, and the client gives a window its id.
for (const input of [definitions.WindowParams, definitions.Checks]) {
  const camelCase = (/** @type {string} */ name) => name.replace(/_(.)/g, (_, letter) => letter.toUpperCase());
  const withoutNull = (/** @type {any} */ field) => ({
    ...field,
    ...(Array.isArray(field.type) && { type: field.type.filter((/** @type {string} */ type) => type !== "null") }),
    ...(field.anyOf && { anyOf: field.anyOf.filter((/** @type {any} */ form) => form.type !== "null") }),
  });
  input.properties = Object.fromEntries(Object.entries(input.properties).map(([name, field]) => [camelCase(name), withoutNull(field)]));
  input.required = [];
}
definitions.Checks.properties.baseline = { description: definitions.Checks.properties.baseline.description, tsType: "string | BaselineFile" };

const options = { bannerComment: "", additionalProperties: false, ignoreMinAndMaxItems: true, style: { printWidth: 120 } };
const types = await Promise.all(Object.entries(definitions).map(([name, schema]) => compile(schema, name, options)));
// A comment of one line takes one line.
const body = types.join("\n").replace(/\/\*\*\n *\* (.*)\n *\*\//g, "/** $1 */");
const text = `// Made from the JSON Schemas of netproof by \`npm run types\`. Do not edit it.\n\n${body}`;

if (!process.argv.includes("--check")) {
  writeFileSync(OUT, text);
} else if (readFileSync(OUT, "utf8") !== text) {
  console.error("packages/node/types/generated.d.ts is stale. Run: npm run types --prefix packages/node");
  process.exitCode = 1;
}
