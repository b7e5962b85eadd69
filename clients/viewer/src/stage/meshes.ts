/** Turns the daemon's polygon meshes into buffers. */
import * as three from "three";
import type { MeshData, Vector } from "topple-client";

/** Faces that meet at more than about 35° keep a sharp edge. */
const SMOOTH_COSINE = 0.82;
const WHITE: Vector = [1, 1, 1];

/** Newell's normal, whose length is twice the face's area. */
function faceNormal(points: Vector[], face: number[]): three.Vector3 {
  const normal = new three.Vector3();
  face.forEach((index, corner) => {
    const [[x, y, z], [u, v, w]] = [points[index], points[face[(corner + 1) % face.length]]];
    normal.set(normal.x + (y - v) * (z + w), normal.y + (z - w) * (x + u), normal.z + (x - u) * (y + v));
  });
  return normal;
}

/** The point indices of a polygon's triangles. It may be concave. */
export function triangulate(points: Vector[], face: number[]): number[] {
  if (face.length === 3) return face;
  const flatten = new three.Quaternion().setFromUnitVectors(
    faceNormal(points, face).normalize(),
    new three.Vector3(0, 0, 1),
  );
  const outline = face.map((index) =>
    new three.Vector2().copy(new three.Vector3(...points[index]).applyQuaternion(flatten)),
  );
  return three.ShapeUtils.triangulateShape(outline, []).flatMap((corners) => corners.map((corner) => face[corner]));
}

/** A mesh for a rigid element: smooth where it is round, and sharp where it is not. */
export function solidGeometry({ points, faces, colors }: MeshData, smoothCosine = SMOOTH_COSINE): three.BufferGeometry {
  const normals = faces.map((face) => faceNormal(points, face).normalize());
  const around = points.map((): three.Vector3[] => []);
  faces.forEach((face, index) => face.forEach((point) => around[point].push(normals[index])));
  const vertices = new Map<string, number>();
  const [positions, vertexNormals, tints, indices]: number[][] = [[], [], [], []];
  faces.forEach((face, index) => {
    for (const point of triangulate(points, face)) {
      const normal = new three.Vector3();
      for (const other of around[point]) if (other.dot(normals[index]) > smoothCosine) normal.add(other);
      const key = `${point} ${normal.x} ${normal.y} ${normal.z}`;
      if (!vertices.has(key)) {
        vertices.set(key, vertices.size);
        positions.push(...points[point]);
        tints.push(...new three.Color().setRGB(...(colors?.[point] ?? WHITE), three.SRGBColorSpace));
        vertexNormals.push(...normal.normalize());
      }
      indices.push(vertices.get(key) as number);
    }
  });
  return new three.BufferGeometry()
    .setIndex(indices)
    .setAttribute("position", new three.Float32BufferAttribute(positions, 3))
    .setAttribute("color", new three.Float32BufferAttribute(tints, 3))
    .setAttribute("normal", new three.Float32BufferAttribute(vertexNormals, 3));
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
