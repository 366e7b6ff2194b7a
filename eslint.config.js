import js from "@eslint/js";
import { defineConfig, globalIgnores } from "eslint/config";
import globals from "globals";

export default defineConfig([
  globalIgnores(["**/target/"]),
  js.configs.recommended,
  { rules: { eqeqeq: "error", "no-var": "error", "prefer-const": "error" } },
  { files: ["tests/**", "web/tests/**"], languageOptions: { globals: globals.nodeBuiltin } },
  { files: ["web/page/**", "web/tests/**"], languageOptions: { globals: globals.browser } },
  {
    // Names and chat come from strangers, so the page never parses markup.
    files: ["web/page/**"],
    rules: {
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML", "setHTMLUnsafe"].map((property) => ({ property })),
      ],
    },
  },
]);
