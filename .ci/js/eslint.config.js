import js from "@eslint/js";

export default [
  { ignores: ["**/test-results/"] },
  js.configs.recommended,
  {
    rules: {
      eqeqeq: "error",
      "no-eval": "error",
      "no-var": "error",
      "prefer-const": "error",
      // The type check finds undefined names, and knows the browser's globals.
      "no-undef": "off",
    },
  },
];
