/** What every kind of drawing has in common. */
import * as three from "three";
import { type Channels, STATUSES, type Table } from "topple-client";
import type { Parameters } from "../model.js";
import { quaternionOf } from "../session/values.js";

/** Sets `color` to that of one element. `own` takes the place of the object's colour. */
export interface Painter {
  (element: number, color: three.Color, own?: three.Color): three.Color;
  /** Painters with one stamp give the same colours. Without one, they depend on the frame. */
  stamp?: object;
}

export interface Drawing {
  root: three.Object3D;
  update(channels: Channels, paint: Painter, table: Table): void;
  /** The element that a ray has hit, if this drawing can be picked. */
  elementAt?(hit: three.Intersection): number;
}

export const OUT = STATUSES.indexOf("out");
const DISABLED = STATUSES.indexOf("disabled");

export function isShown(channels: Channels, element: number): boolean {
  const status = channels.status?.[element];
  return status !== OUT && status !== DISABLED;
}

/** Puts a drawing at its first element, or at the authored pose if the object streams none. */
export function followPose(root: three.Object3D, channels: Channels, parameters: Parameters): void {
  root.position.fromArray(channels.position ?? parameters.position ?? [0, 0, 0]);
  if (channels.rotation) root.quaternion.fromArray(channels.rotation);
  else root.quaternion.copy(quaternionOf(parameters.rotation));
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
