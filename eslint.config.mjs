import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["build/", "tools/editors/vscode/out/"] },
  js.configs.recommended,
  {
    languageOptions: { globals: { ...globals.browser, ...globals.node } },
    rules: { eqeqeq: "error", "prefer-const": "error", "max-len": ["error", 120] },
  },
];
