import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["**/vendor/"] },
  js.configs.recommended,
  {
    languageOptions: { globals: globals.browser },
    rules: {
      eqeqeq: "error",
      "no-console": "error",
      "no-shadow": "error",
      "prefer-const": "error",
      // A message is always shown as text.
      "no-restricted-syntax": [
        "error",
        {
          selector:
            "Identifier[name=/^(inner|outer|insertAdjacent)HTML$/], TemplateElement[value.raw=/innerHTML/i]",
          message: "Build elements with the `html` template.",
        },
      ],
    },
  },
];
