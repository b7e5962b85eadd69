/** Coarser meshes for objects with so many elements that drawing them in full would stall the page. */
import * as three from "three";
import type { MeshData } from "topple-client";
import { triangulate, UV_SETS } from "./meshes.js";

/** Meshes with fewer faces than this, such as boxes, are never worth coarsening. */
const FEWEST_FACES = 48;

/** How many faces one object may have in all. */
export function faceBudget(renderer: three.WebGLRenderer): number {
  const context = renderer.getContext();
  const names = context.getExtension("WEBGL_debug_renderer_info");
  const inSoftware = names && /swiftshader|llvmpipe/i.test(context.getParameter(names.UNMASKED_RENDERER_WEBGL));
  return inSoftware ? 60_000 : 4_000_000;
}

/** One of a face's, with the mesh's points and corners that it has. */
interface Triangle {
  face: number;
  points: number[];
  corners: number[];
}

function trianglesOf(mesh: MeshData): Triangle[] {
  const triangles: Triangle[] = [];
  let first = 0;
  mesh.faces.forEach((points, face) => {
    const places = triangulate(mesh.points, points);
    for (let at = 0; at < places.length; at += 3) {
      const own = places.slice(at, at + 3);
      triangles.push({ face, points: own.map((place) => points[place]), corners: own.map((place) => first + place) });
    }
    first += points.length;
  });
  return triangles;
}

/** Merges the points in each cell of a grid into the outermost (Rossignac and Borrel's vertex clustering). */
function cluster(mesh: MeshData, triangles: Triangle[], cells: number): MeshData {
  const { points, colors, materials, face_materials } = mesh;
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
  const merged = (triangle: Triangle) => triangle.points.map((point) => chosen.get(cellOf[point]) as number);
  const kept = triangles.filter((triangle) => new Set(merged(triangle)).size === 3);
  const coarse: MeshData = { points, faces: kept.map(merged), colors, materials };
  if (face_materials) coarse.face_materials = kept.map(({ face }) => face_materials[face]);
  for (const set of UV_SETS.filter((set) => mesh[`uvs${set}`])) {
    const indices = mesh[`uv_indices${set}`];
    coarse[`uvs${set}`] = mesh[`uvs${set}`];
    coarse[`uv_indices${set}`] = kept.flatMap((own) => (indices ? own.corners.map((at) => indices[at]) : own.points));
  }
  return coarse;
}

/** The mesh itself, or one with about `most` faces. */
export function coarsen(mesh: MeshData, most: number): MeshData {
  most = Math.max(most, FEWEST_FACES);
  if (mesh.faces.length <= most) return mesh;
  const triangles = trianglesOf(mesh);
  // The faces grow with the square of the cells, so one trial tells how many cells to take.
  const trial = Math.ceil(Math.sqrt(most / 6));
  const cells = trial * Math.sqrt(most / (cluster(mesh, triangles, trial).faces.length || most));
  return cluster(mesh, triangles, Math.max(Math.floor(cells), 3));
}
