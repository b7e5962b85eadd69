/** Turns the daemon's polygon meshes into buffers. */
import * as three from "three";
import type { MeshData, Vector } from "topple-client";

/** Faces that meet at more than about 35° keep a sharp edge. */
const SMOOTH_COSINE = 0.82;
const WHITE: Vector = [1, 1, 1];
const TRIANGLE = [0, 1, 2];
export const UV_SETS = ["", "_1", "_2", "_3"] as const;

/** Newell's normal, whose length is twice the face's area. */
function faceNormal(points: Vector[], face: number[]): three.Vector3 {
  const normal = new three.Vector3();
  face.forEach((index, corner) => {
    const [[x, y, z], [u, v, w]] = [points[index], points[face[(corner + 1) % face.length]]];
    normal.set(normal.x + (y - v) * (z + w), normal.y + (z - w) * (x + u), normal.z + (x - u) * (y + v));
  });
  return normal;
}

/** A polygon's triangles, as places in its list of points. It may be concave. */
export function triangulate(points: Vector[], face: number[]): number[] {
  if (face.length === 3) return TRIANGLE;
  const flatten = new three.Quaternion().setFromUnitVectors(
    faceNormal(points, face).normalize(),
    new three.Vector3(0, 0, 1),
  );
  const outline = face.map((index) =>
    new three.Vector2().copy(new three.Vector3(...points[index]).applyQuaternion(flatten)),
  );
  return three.ShapeUtils.triangulateShape(outline, []).flat();
}

/** The same mesh with normals: smooth where it is round, and sharp where it is not. */
export function shaded(mesh: MeshData, smoothCosine = SMOOTH_COSINE): MeshData {
  if (mesh.normals) return mesh;
  const { points, faces } = mesh;
  const directions = faces.map((face) => faceNormal(points, face).normalize());
  const around = points.map((): three.Vector3[] => []);
  faces.forEach((face, index) => face.forEach((point) => around[point].push(directions[index])));
  const known = new Map<string, number>();
  const normals: Vector[] = [];
  const normal_indices = faces.flatMap((face, index) =>
    face.map((point) => {
      const normal = new three.Vector3();
      for (const other of around[point]) if (other.dot(directions[index]) > smoothCosine) normal.add(other);
      const key = `${normal.x} ${normal.y} ${normal.z}`;
      if (!known.has(key)) known.set(key, normals.push(normal.normalize().toArray()) - 1);
      return known.get(key) as number;
    }),
  );
  return { ...mesh, normals, normal_indices };
}

/** The lists of a mesh that have a value for each corner, by three.js's names. */
function cornerAttributes(mesh: MeshData): { name: string; values: number[][]; indices?: number[] }[] {
  return [
    { name: "normal", values: mesh.normals, indices: mesh.normal_indices },
    ...UV_SETS.map((set) => ({
      name: `uv${set.slice(1)}`,
      values: mesh[`uvs${set}`],
      indices: mesh[`uv_indices${set}`],
    })),
  ].flatMap(({ values, ...rest }) => (values ? [{ values, ...rest }] : []));
}

/** A mesh's faces of one material. */
export interface Part {
  geometry: three.BufferGeometry;
  /** The mesh's point for each vertex. */
  points: number[];
}

interface Draft {
  vertices: Map<string | number, number>;
  /** The point and a corner of each vertex. */
  sources: number[][];
  indices: number[];
}

/** By the index of their material, or -1. Corners that agree in everything share a vertex. */
export function splitByMaterial(mesh: MeshData): Map<number, Part> {
  const attributes = cornerAttributes(mesh);
  const indexed = attributes.flatMap(({ indices }) => (indices ? [indices] : []));
  const drafts = new Map<number, Draft>();
  let first = 0;
  mesh.faces.forEach((face, index) => {
    const material = mesh.face_materials?.[index] ?? (mesh.materials ? 0 : -1);
    const draft: Draft = drafts.get(material) ?? { vertices: new Map(), sources: [], indices: [] };
    drafts.set(material, draft);
    for (const place of triangulate(mesh.points, face)) {
      let key: string | number = face[place];
      for (const indices of indexed) key = `${key} ${indices[first + place]}`;
      if (!draft.vertices.has(key)) draft.vertices.set(key, draft.sources.push([face[place], first + place]) - 1);
      draft.indices.push(draft.vertices.get(key) as number);
    }
    first += face.length;
  });
  const light = (color: Vector) => new three.Color().setRGB(...color, three.SRGBColorSpace).toArray();
  const all = [
    ...attributes,
    { name: "position", values: mesh.points, indices: undefined },
    { name: "color", values: mesh.colors?.map(light) ?? mesh.points.map(() => WHITE), indices: undefined },
  ];
  const parts = new Map<number, Part>();
  for (const [material, { sources, indices: triangles }] of drafts) {
    const geometry = new three.BufferGeometry().setIndex(triangles);
    for (const { name, values, indices } of all) {
      const width = values[0].length;
      const numbers = new Float32Array(width * sources.length);
      sources.forEach(([point, corner], vertex) => numbers.set(values[indices?.[corner] ?? point], width * vertex));
      geometry.setAttribute(name, new three.BufferAttribute(numbers, width));
    }
    parts.set(material, { geometry, points: sources.map(([point]) => point) });
  }
  return parts;
}

/** The pairs of point indices along polylines. */
export function segments(lines: number[][]): [number, number][] {
  return lines.flatMap((line) => line.slice(1).map((end, i): [number, number] => [line[i], end]));
}

/** Every edge and line of a mesh, once. */
export function edges({ points, faces, lines = [] }: MeshData): [number, number][] {
  const all = segments([...faces.map((face) => [...face, face[0]]), ...lines]);
  return [
    ...new Map(
      all.map(([a, b]) => [Math.min(a, b) * points.length + Math.max(a, b), [a, b] as [number, number]]),
    ).values(),
  ];
}

/** Lines cannot be instanced, so each edge is a triangle without area, for a wireframe material to trace. */
export function edgeGeometry(mesh: MeshData): three.BufferGeometry {
  return new three.BufferGeometry()
    .setIndex(edges(mesh).flatMap(([a, b]) => [a, b, a]))
    .setAttribute("position", new three.Float32BufferAttribute(mesh.points.flat(), 3));
}
