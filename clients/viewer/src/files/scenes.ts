/** Makes scenes, from nothing, an example or the user's files; and saves and deletes them. */
import { type EditResult, gatherFiles, type Scene, ToppleError } from "topple-client";
import { goToScene, stayOnFrontPage } from "../navigation.js";
import { announce, notice } from "../notices.js";
import { openScene, poll, scene, sceneName, scenes, shared, withScene } from "../session/connection.js";
import { finishEdits } from "../session/queue.js";
import { toJson } from "../session/values.js";
import { askFor, listed } from "../wording.js";
import { baseName, bytesOf, type Chosen, Finder, stemOf } from "./chosen.js";
import { withLine } from "./place.js";

/** A name that is taken gets a number, so that nothing is overwritten. */
async function make(stem: string, create: (scene: Scene) => Promise<EditResult>): Promise<EditResult> {
  stayOnFrontPage();
  for (let number = 1; ; number++) {
    const name = number > 1 ? `${stem} ${number}` : stem;
    if (scenes.peek().some((each) => each.name === name)) continue;
    try {
      const result = await withScene(name, create);
      if (number > 1) notice(`There is a scene named “${stem}” already, so this one is “${name}”.`);
      await goToScene(name);
      await poll();
      return result;
    } catch (error) {
      if (!(error instanceof ToppleError && error.message.startsWith("there is a scene"))) throw error;
    }
  }
}

export const newScene = (name: string) => make(name.trim() || "untitled", (made) => made.create());

/** It starts to play once it has been drawn, so that its beginning is seen. */
async function load(file: string, files: Parameters<Scene["import"]>[1]): Promise<EditResult> {
  const result = await announce(
    `Opening ${file}…`,
    make(stemOf(file), (made) => made.import(file, files)),
  );
  const opened = scene.peek();
  await firstDrawn();
  if (opened === scene.peek()) await opened?.play().finally(poll);
  return result;
}

/** Without WebGL, or in a hidden tab, nothing is drawn. */
function firstDrawn(): Promise<void> {
  const PATIENCE_MILLISECONDS = 3000;
  return new Promise((resolve) => {
    addEventListener("topple-drawn", () => resolve(), { once: true });
    setTimeout(resolve, PATIENCE_MILLISECONDS);
  });
}

export async function loadExample(name: string): Promise<EditResult> {
  return load(`${name}.json`, { [`${name}.json`]: await bytesOf(await fetch(`/examples/${name}.json`)) });
}

/** The uppermost, if a folder has several. */
export function sceneFileAmong(chosen: Chosen[]): Chosen | undefined {
  const byDepth = [...chosen].sort((a, b) => a.path.split("/").length - b.path.split("/").length);
  return byDepth.find(({ path }) => /\.json$/i.test(path)) ?? byDepth.find(({ path }) => /\.gl(tf|b)$/i.test(path));
}

/** Says which files a call went without, in place of the daemon's words on them. */
export function lackingFiles({ missing_files = [], warnings = [] }: Partial<EditResult>): { warnings: string[] } {
  if (missing_files.length > 0)
    notice(`It is shown without ${listed(missing_files)}. ${askFor(missing_files.map(baseName))}`);
  return { warnings: warnings.filter((warning) => !missing_files.some((file) => warning.includes(baseName(file)))) };
}

export async function loadFiles(chosen: Chosen[]): Promise<unknown> {
  if (chosen.length === 0) return;
  const main = sceneFileAmong(chosen);
  if (!main) throw new Error("Choose a .json, .gltf or .glb scene file, together with the files that it names.");
  const [name, bytes, finder] = [main.file.name, await bytesOf(main.file), new Finder(chosen, main)];
  const unclear = () =>
    `${name} names several files called ${listed([...finder.unclear])}, which cannot be told apart without their folders. Use Open a folder, or drop the whole folder.`;
  try {
    const result = await load(name, await gatherFiles(name, bytes, finder.read));
    if (finder.unclear.size > 0) notice(unclear(), { error: true });
    return lackingFiles(result);
  } catch (error) {
    if (finder.unclear.size > 0) throw new Error(unclear(), { cause: error });
    if (error instanceof ToppleError) error.message = withLine(error.message, name, bytes);
    throw error;
  }
}

export function download(name: string, data: BlobPart): void {
  const href = URL.createObjectURL(new Blob([data]));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** A line for each object, mesh and image. */
function printed(document: object): string {
  const member = ([key, value]: [string, unknown]) => `${toJson(key)}: ${toJson(value)}`;
  const lines = (items: string[]) => items.map((item) => `\n    ${item}`).join(",") + (items.length > 0 ? "\n  " : "");
  const part = ([key, value]: [string, unknown]) =>
    Array.isArray(value)
      ? `${toJson(key)}: [${lines(value.map((item) => toJson(item)))}]`
      : typeof value === "object" && value
        ? `${toJson(key)}: {${lines(Object.entries(value).map(member))}}`
        : member([key, value]);
  return `{\n  ${Object.entries(document).map(part).join(",\n  ")}\n}\n`;
}

export async function downloadScene(): Promise<unknown> {
  await finishEdits();
  const { document, warnings } = await (shared.peek() ?? openScene()).call<{
    document: object;
    warnings?: string[];
  }>("scene.get", { transient: false });
  download(`${sceneName.peek()}.json`, printed(document));
  return { warnings };
}

export async function deleteScene(): Promise<void> {
  // The page's own connection starts anew when its stream ends, and would miss the answer.
  await withScene(sceneName.peek() ?? "", (own) => own.delete());
  await goToScene(undefined, "replaceState");
}
