/** Things that fill space without being solid: fluids and fields. */
import * as three from "three";
import type { Vector } from "topple-client";
import type { Parameters, Shape } from "../model.js";
import { type Drawing, followPose } from "./drawing.js";

const FIELD_COLOR = "#0f9fb3";

export function drawFluid(parameters: Parameters): Drawing {
  const { size, depth } = parameters as Parameters & { size: [number, number]; depth: number };
  const material = new three.MeshStandardMaterial({
    roughness: 0.2,
    opacity: 0.5,
    transparent: true,
    depthWrite: false,
  });
  const root = new three.Mesh(new three.BoxGeometry(size[0], depth, size[1]).translate(0, -depth / 2, 0), material);
  root.receiveShadow = true;
  return {
    root,
    update(channels, paint) {
      followPose(root, channels, parameters);
      paint(0, material.color);
    },
  };
}

function outline({ type, radius = 1, size = [1, 1, 1] }: Shape): three.BufferGeometry[] {
  if (type === "box") return [new three.EdgesGeometry(new three.BoxGeometry(...size))];
  const ring = () => new three.EdgesGeometry(new three.CircleGeometry(radius, 48));
  return [ring(), ring().rotateX(Math.PI / 2), ring().rotateY(Math.PI / 2)];
}

/** The edge of a field's falloff, and an arrow along its direction. */
export function drawField(parameters: Parameters): Drawing {
  const field = parameters as Parameters & {
    kind: string;
    direction?: Vector;
    velocity?: Vector;
    falloff?: { shape?: Shape };
  };
  const shape = field.falloff?.shape;
  const material = new three.LineBasicMaterial({ color: FIELD_COLOR });
  const root = new three.Group();
  for (const geometry of shape ? outline(shape) : []) root.add(new three.LineSegments(geometry, material));
  const pointing = { wind: field.velocity, directional: field.direction, vortex: field.direction }[field.kind];
  if (pointing) {
    const length = shape ? (shape.radius ?? Math.min(...(shape.size ?? [2])) / 2) : 1;
    root.add(new three.ArrowHelper(new three.Vector3(...pointing).normalize(), undefined, length, FIELD_COLOR));
  }
  return { root, update: (channels) => followPose(root, channels, parameters) };
}
