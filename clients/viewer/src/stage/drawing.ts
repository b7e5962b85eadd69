/** What every kind of drawing has in common. */
import * as three from "three";
import { type Channels, type State, STATUSES } from "topple-client";
import type { Parameters } from "../model.js";

/** Sets `color` to that of one element. `own` takes the place of the object's colour. */
export type Painter = (element: number, color: three.Color, own?: three.Color) => three.Color;

export interface Drawing {
  root: three.Object3D;
  update(channels: Channels, paint: Painter, state: State): void;
  /** The element that a ray has hit, if this drawing can be picked. */
  elementAt?(hit: three.Intersection): number;
}

const ONE = new three.Vector3(1, 1, 1);
export const OUT = STATUSES.indexOf("out");
const HIDDEN = [STATUSES.indexOf("disabled"), OUT];
const position = new three.Vector3();
const rotation = new three.Quaternion();

export function isShown(channels: Channels, element: number): boolean {
  return !HIDDEN.includes(channels.status?.[element] ?? -1);
}

export function elementPose(channels: Channels, element: number, matrix: three.Matrix4, size = ONE): three.Matrix4 {
  position.fromArray(channels.position ?? [0, 0, 0], 3 * element);
  if (channels.rotation) rotation.fromArray(channels.rotation, 4 * element);
  else rotation.identity();
  return matrix.compose(position, rotation, size);
}

/** Puts a drawing at its first element, or at the authored pose if the object streams none. */
export function followPose(root: three.Object3D, channels: Channels, parameters: Parameters): void {
  const turn = channels.rotation ?? parameters.rotation ?? [0, 0, 0, 1];
  root.position.fromArray(channels.position ?? parameters.position ?? [0, 0, 0]);
  if ("degrees" in turn)
    root.rotation.setFromVector3(new three.Vector3(...turn.degrees).multiplyScalar(Math.PI / 180), "ZYX");
  else root.quaternion.fromArray(turn);
}

/** Frees what a drawing holds on the graphics card. */
export function discard({ root }: Drawing): void {
  root.removeFromParent();
  root.traverse((part) => {
    const { geometry, material } = part as Partial<three.Mesh<three.BufferGeometry, three.Material>>;
    geometry?.dispose();
    material?.dispose();
    if (part instanceof three.InstancedMesh) part.dispose();
  });
}
