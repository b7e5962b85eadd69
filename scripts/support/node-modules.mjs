// Installs the npm packages, unless the locked versions are already there. With --dev, also the tools and test packages.
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("../..", import.meta.url));
const readJson = (...path) => JSON.parse(readFileSync(join(root, ...path), "utf8"));
const withTools = process.argv.includes("--dev");

const manifest = readJson("package.json");
const wanted = { ...manifest.dependencies, ...(withTools ? manifest.devDependencies : {}) };
const installed = ([name, version]) =>
  existsSync(join(root, "node_modules", name)) && readJson("node_modules", name, "package.json").version === version;

if (!Object.entries(wanted).every(installed)) {
  execFileSync("npm", ["ci", withTools ? "--include=dev" : "--omit=dev"], { cwd: root, stdio: "inherit" });
}
