/** Meshes whose points are the elements: a smooth surface, and tubes along their lines. */
import * as three from "three";
import type { Channels, MeshData } from "topple-client";
import type { Drawing } from "./drawing.js";
import { segments, triangulate } from "./meshes.js";

const UP = new three.Vector3(0, 1, 0);
const color = new three.Color();

/** For each point, the first point at the same place, so that shading runs across seams. */
function seamLeaders({ points }: MeshData): number[] {
  const first = new Map<string, number>();
  return points.map((point, index) => first.get(String(point)) ?? (first.set(String(point), index), index));
}

export function drawSurface(data: MeshData, material: three.MeshStandardMaterial): Drawing {
  const attribute = () => new three.BufferAttribute(new Float32Array(3 * data.points.length), 3);
  const [positions, colors] = [attribute(), attribute()];
  const leaders = seamLeaders(data);
  const geometry = new three.BufferGeometry()
    .setIndex(data.faces.flatMap((face) => triangulate(data.points, face)).map((point) => leaders[point]))
    .setAttribute("position", positions)
    .setAttribute("color", colors);
  const root = new three.Mesh(geometry, Object.assign(material, { vertexColors: true, side: three.DoubleSide }));
  Object.assign(root, { castShadow: !material.transparent, receiveShadow: true, frustumCulled: false });
  return {
    root,
    update(channels, paint) {
      if (channels.position?.length !== positions.array.length) return;
      positions.set(channels.position);
      for (let point = 0; point < colors.count; point++) paint(point, color).toArray(colors.array, 3 * point);
      positions.needsUpdate = colors.needsUpdate = true;
      geometry.computeVertexNormals();
      geometry.boundingBox = geometry.boundingSphere = null;
    },
    elementAt({ face, point }) {
      const distance = (index: number) => new three.Vector3().fromBufferAttribute(positions, index).distanceTo(point);
      return face ? [face.a, face.b, face.c].sort((a, b) => distance(a) - distance(b))[0] : 0;
    },
  };
}

export function drawTubes(lines: number[][], radius: number, material: three.Material): Drawing {
  const pairs = segments(lines);
  const root = new three.InstancedMesh(new three.CylinderGeometry(radius, radius, 1, 8), material, pairs.length);
  Object.assign(root, { castShadow: true, frustumCulled: false });
  const [tube, end] = [new three.Object3D(), new three.Vector3()];
  return {
    root,
    update({ position = new Float32Array() }: Channels, paint) {
      pairs.forEach(([a, b], instance) => {
        end.fromArray(position, 3 * b).sub(tube.position.fromArray(position, 3 * a));
        tube.position.addScaledVector(end, 0.5);
        tube.scale.y = end.length();
        tube.quaternion.setFromUnitVectors(UP, end.normalize());
        tube.updateMatrix();
        root.setMatrixAt(instance, tube.matrix);
        root.setColorAt(instance, paint(a, color));
      });
      root.instanceMatrix.needsUpdate = true;
      if (root.instanceColor) root.instanceColor.needsUpdate = true;
      root.boundingBox = root.boundingSphere = null;
    },
    elementAt: (hit) => pairs[hit.instanceId ?? 0][1],
  };
}
