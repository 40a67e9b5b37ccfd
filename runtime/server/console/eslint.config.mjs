import js from "@eslint/js";

// The scripts share one scope, in which tsc finds any name that is undefined.
export default [
  js.configs.recommended,
  {
    files: ["*.js"],
    languageOptions: { sourceType: "script" },
    rules: { "no-undef": "off", "no-unused-vars": ["error", { vars: "local" }] },
  },
];
