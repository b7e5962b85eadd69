// Loads a scene file through the TypeScript client. Usage: node load_file.mjs ADDRESS FILE
import { readFile } from "node:fs/promises";
import { basename, dirname, resolve } from "node:path";
import { connect, gatherFiles } from "../../clients/js/dist/index.js";

const [address, file] = process.argv.slice(2);
const client = await connect(address, { reconnect: false });
const read = (path) => readFile(resolve(dirname(file), path)).catch(() => undefined);
try {
  await client.scene("shot").import(basename(file), await gatherFiles(basename(file), await readFile(file), read));
} finally {
  client.close();
}
