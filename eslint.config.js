import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["build*/"] },
  js.configs.recommended,
  { rules: { eqeqeq: "error", "no-var": "error", "prefer-const": "error" } },
  {
    files: ["reports/page/**/*.js"],
    languageOptions: { globals: globals.browser },
    rules: {
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({
          property,
          message: "Users' names must stay text: build nodes with shared/dom.js.",
        })),
      ],
      "no-restricted-syntax": [
        "error",
        {
          selector: "ImportDefaultSpecifier, ImportNamespaceSpecifier",
          message: "A page's modules are joined into one script: import names as they are.",
        },
      ],
    },
  },
  { files: ["tests/page/**/*.js"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
