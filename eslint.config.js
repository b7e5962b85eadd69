import typescript from "typescript-eslint";

export default typescript.config(
  { ignores: ["build*/", "**/dist/"] },
  typescript.configs.strict,
  typescript.configs.stylistic,
  {
    rules: {
      eqeqeq: ["error", "smart"],
      "max-len": ["error", { code: 120 }],
      // Users' text must stay text.
      "no-restricted-properties": ["error", { property: "innerHTML" }, { property: "insertAdjacentHTML" }],
    },
  },
);
