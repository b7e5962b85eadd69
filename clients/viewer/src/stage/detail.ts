/** Coarser meshes for objects with so many elements that drawing them in full would stall the page. */
import * as three from "three";
import type { MeshData } from "topple-client";
import { triangulate } from "./meshes.js";

/** Meshes with fewer faces than this, such as boxes, are never worth coarsening. */
const FEWEST_FACES = 48;

/** How many faces one object may have in all. */
export function faceBudget(renderer: three.WebGLRenderer): number {
  const context = renderer.getContext();
  const names = context.getExtension("WEBGL_debug_renderer_info");
  const inSoftware = names && /swiftshader|llvmpipe/i.test(context.getParameter(names.UNMASKED_RENDERER_WEBGL));
  return inSoftware ? 60_000 : 4_000_000;
}

/** Merges the points in each cell of a grid into the outermost (Rossignac and Borrel's vertex clustering). */
function cluster({ points, colors }: MeshData, triangles: number[], cells: number): MeshData {
  const vectors = points.map((point) => new three.Vector3(...point));
  const bounds = new three.Box3().setFromPoints(vectors);
  const [middle, size] = [bounds.getCenter(new three.Vector3()), Math.max(...bounds.getSize(new three.Vector3()))];
  const cellOf = vectors.map((point) =>
    String(
      point
        .clone()
        .sub(bounds.min)
        .multiplyScalar((0.999 * cells) / size)
        .floor()
        .toArray(),
    ),
  );
  const chosen = new Map<string, number>();
  cellOf.forEach((cell, index) => {
    const best = vectors[chosen.get(cell) ?? index];
    if (vectors[index].distanceTo(middle) >= best.distanceTo(middle)) chosen.set(cell, index);
  });
  const faces: number[][] = [];
  for (let corner = 0; corner < triangles.length; corner += 3) {
    const face = triangles.slice(corner, corner + 3).map((point) => chosen.get(cellOf[point]) as number);
    if (new Set(face).size === 3) faces.push(face);
  }
  return { points, faces, colors };
}

/** The mesh itself, or one with about `most` faces. */
export function coarsen(mesh: MeshData, most: number): MeshData {
  most = Math.max(most, FEWEST_FACES);
  if (mesh.faces.length <= most) return mesh;
  const triangles = mesh.faces.flatMap((face) => triangulate(mesh.points, face));
  // The faces grow with the square of the cells, so one trial tells how many cells to take.
  const trial = Math.ceil(Math.sqrt(most / 6));
  const cells = trial * Math.sqrt(most / (cluster(mesh, triangles, trial).faces.length || most));
  return cluster(mesh, triangles, Math.max(Math.floor(cells), 3));
}
