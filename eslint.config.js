import typescript from "typescript-eslint";

// Each of the viewer's folders imports only from those before it.
const VIEWER = ["session", "editing", "files", "controls", "stage", "panels"];
const layers = VIEWER.map((folder, index) => ({
  files: [`clients/viewer/src/${folder}/**/*.{ts,tsx}`],
  rules: {
    "no-restricted-imports": [
      "error",
      { patterns: ["../input.js", ...VIEWER.slice(index + 1).map((later) => `../${later}/*`)] },
    ],
  },
}));

export default typescript.config(
  { ignores: [".cache/", "build*/", "**/dist/"] },
  typescript.configs.strict,
  typescript.configs.stylistic,
  layers,
  {
    rules: {
      eqeqeq: ["error", "smart"],
      // Users' text must stay text.
      "no-restricted-properties": ["error", { property: "innerHTML" }, { property: "insertAdjacentHTML" }],
      "no-restricted-syntax": ["error", "JSXAttribute[name.name='dangerouslySetInnerHTML']"],
    },
  },
);
