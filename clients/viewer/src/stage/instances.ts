/** Rigid elements: one instanced draw for each distinct mesh. */
import * as three from "three";
import { type Drawing, elementPose, isShown } from "./drawing.js";

const NOWHERE = new three.Matrix4().makeScale(0, 0, 0);
const matrix = new three.Matrix4();
const color = new three.Color();

/** Elements whose geometry is absent are left out. */
export function drawInstances(
  all: (three.BufferGeometry | undefined)[],
  indices: number[],
  material: three.Material,
  sizes?: three.Vector3[],
): Drawing {
  const usersOfAll = all.map((): number[] => []);
  indices.forEach((mesh, element) => usersOfAll[mesh]?.push(element));
  const [geometries, users] = [all.filter((each) => !!each), usersOfAll.filter((_, mesh) => all[mesh])];
  const meshes = geometries.map((geometry, i) => new three.InstancedMesh(geometry, material, users[i].length));
  const root = new three.Group();
  for (const mesh of meshes) {
    root.add(Object.assign(mesh, { castShadow: !material.transparent, receiveShadow: true, frustumCulled: false }));
  }
  return {
    root,
    update(channels, paint) {
      meshes.forEach((mesh, i) => {
        users[i].forEach((element, instance) => {
          mesh.setMatrixAt(
            instance,
            isShown(channels, element) ? elementPose(channels, element, matrix, sizes?.[element]) : NOWHERE,
          );
          mesh.setColorAt(instance, paint(element, color));
        });
        mesh.instanceMatrix.needsUpdate = true;
        if (mesh.instanceColor) mesh.instanceColor.needsUpdate = true;
        // Picking and framing compute these again when they need them.
        mesh.boundingBox = mesh.boundingSphere = null;
      });
    },
    elementAt: (hit) => users[meshes.indexOf(hit.object as (typeof meshes)[number])][hit.instanceId ?? 0],
  };
}
