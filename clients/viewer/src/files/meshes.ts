/** Adds the user's mesh files to the open scene, each as an object. */
import type { Vector } from "topple-client";
import { edit } from "../editing/editor.js";
import { freePlace, show } from "../editing/objects.js";
import { announce, notice } from "../notices.js";
import { withMembers } from "../session/values.js";
import { framing } from "../session/view.js";
import { askFor } from "../wording.js";
import { bytesOf, type Chosen, stemOf } from "./chosen.js";

const MESH = /\.(obj|stl|gltf|glb)$/i;
const COMPANION = /\.(mtl|bin|png|jpe?g|webp|avif|ktx2)$/i;
/** In metres. A mesh that is larger was most likely made in another unit. */
const LARGEST_LIKELY = 50;

export const isMesh = ({ path }: Chosen) => MESH.test(path);

async function addMesh(main: Chosen, chosen: Chosen[]): Promise<string> {
  const sent = [main, ...chosen.filter(({ path }) => COMPANION.test(path))];
  const files = Object.fromEntries(await Promise.all(sent.map(async ({ path, file }) => [path, await bytesOf(file)])));
  const [stem, gesture] = [stemOf(main.path), {}];
  const label = `add ${stem}`;
  const name = await edit(
    label,
    async (draft) => {
      const [name] = await draft.freeNames([stem]);
      let mesh = stem;
      for (let number = 2; draft.meshes.includes(mesh); number++) mesh = `${stem} ${number}`;
      const calls = [{ method: "mesh.add", arguments: { name: mesh, mesh: { file: main.path }, files } }];
      const { missing_files } = await draft.scene.call("scene.batch", { calls, keep: true });
      if (missing_files?.length) notice(`${stem} is shown without its look. ${askFor(missing_files)}`);
      // It touches nothing until its size is known, and with that its place.
      draft.set(name, { name, shape: { type: "mesh", mesh }, mode: "static", enabled: false });
      return name;
    },
    gesture,
  );
  await edit(
    label,
    async (draft) => {
      const [[present, object]] = await draft.require([name]);
      const points = (await draft.scene.object(present).geometry("render", false)).meshes.flatMap(
        (mesh) => mesh.points,
      );
      const [low, high] = [Math.min, Math.max].map((pick) =>
        points.reduce((a, b) => a.map((value, i) => pick(value, b[i])) as Vector),
      );
      const size = Math.max(...high.map((value, axis) => value - low[axis]));
      const [x, y, z] = await freePlace(draft, Math.min(high[0] - low[0], LARGEST_LIKELY));
      const position = [x - (low[0] + high[0]) / 2, y - low[1], z - (low[2] + high[2]) / 2].map((value) =>
        Number(value.toPrecision(4)),
      );
      const isFlat = high.some((value, axis) => value === low[axis]);
      draft.set(present, withMembers(object, { position, enabled: undefined, mode: isFlat ? "static" : undefined }));
      if (size > LARGEST_LIKELY)
        notice(`${stem} is ${Math.round(size)} m long. If it was made in millimetres, set its scale to 0.001.`);
    },
    gesture,
  );
  return name;
}

export async function addMeshes(chosen: Chosen[]): Promise<void> {
  if (chosen.length === 0) return;
  if (!chosen.some(isMesh))
    throw new Error("Choose an .obj, .stl, .gltf or .glb mesh, together with its materials and images.");
  const names = [];
  for (const main of chosen.filter(isMesh))
    names.push(await announce(`Adding ${main.file.name}…`, addMesh(main, chosen)));
  show(names);
  framing.value = { names };
}
