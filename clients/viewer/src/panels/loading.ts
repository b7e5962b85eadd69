/** Makes scenes from the built-in examples and from the user's files. */
import { gatherFiles } from "topple-client";
import { goToScene } from "../address.js";
import { attempt } from "../notices.js";
import type { Session } from "../session.js";

const bytesOf = async (source: Blob | Response) => new Uint8Array(await source.arrayBuffer());

/** A name that is taken gets a number, so that loading never overwrites a scene. */
function freeName(session: Session, stem: string): string {
  let name = stem;
  for (let number = 2; session.scenes.some((scene) => scene.name === name); number++) name = `${stem} ${number}`;
  return name;
}

async function load(session: Session, file: string, files: Record<string, Uint8Array>) {
  const name = freeName(session, file.replace(/\.[^.]*$/, ""));
  const result = await session.withScene(name, (scene) => scene.import(file, files));
  await goToScene(session, name);
  await session.scene?.play();
  return result;
}

export async function loadExample(session: Session, name: string) {
  if (session.scenes.some((scene) => scene.name === name)) return goToScene(session, name);
  return load(session, `${name}.json`, { [`${name}.json`]: await bytesOf(await fetch(`/examples/${name}.json`)) });
}

/** A browser gives no folders, so what the scene names is found among the chosen files by their base names. */
export async function loadFiles(session: Session, chosen: File[]) {
  const main = chosen.find(({ name }) => /\.json$/i.test(name)) ?? chosen.find(({ name }) => /\.gl(tf|b)$/i.test(name));
  if (!main) throw new Error("Choose a .json, .gltf or .glb scene file, together with the files that it names.");
  const files = await gatherFiles(main.name, await bytesOf(main), async (path) => {
    const base = path.replace(/.*\//, "");
    const file =
      chosen.find(({ name }) => name === base) ?? chosen.find(({ name }) => name.toLowerCase() === base.toLowerCase());
    return file && bytesOf(file);
  });
  return load(session, main.name, files);
}

export function acceptDrops(session: Session): void {
  const highlight = (event: DragEvent) => {
    event.preventDefault();
    document.body.classList.toggle("dropping", event.type === "dragover");
  };
  addEventListener("dragover", highlight);
  addEventListener("dragleave", highlight);
  addEventListener("drop", (event) => {
    highlight(event);
    const files = [...(event.dataTransfer?.files ?? [])];
    if (files.length > 0) void attempt(() => loadFiles(session, files));
  });
}
