/** In a scene of many objects, those that look alike are drawn together, as the elements of one. */
import type { Channels, MeshData, State, Vector } from "topple-client";
import { isVector, type Parameters } from "../model.js";

/** Scenes with more objects than this have crowds. */
export const FEWEST_FOR_CROWDS = 200;

const vectorOf = (value: unknown) => (typeof value === "number" ? [value, value, value] : value);

/** The lengths of a box or a sphere along its axes. All boxes share one mesh that is stretched to these, as do spheres. */
export function extentsOf({ shape, scale, render_mesh }: Parameters): Vector | undefined {
  const factors = vectorOf(scale ?? 1);
  if (render_mesh || !isVector(factors)) return undefined;
  const round = shape?.type === "sphere" && factors.every((factor) => factor === factors[0]);
  const size = vectorOf(round ? shape.radius && 2 * shape.radius : shape?.type === "box" && shape.size);
  return isVector(size) ? (size.map((length, axis) => Math.abs(length * factors[axis])) as Vector) : undefined;
}

/** The mesh of a box or a sphere, 1 long on each axis. */
export function unitMesh(mesh: MeshData, type: string | undefined): MeshData {
  const unit = (point: Vector) =>
    point.map((value) => (type === "box" ? Math.sign(value) : value / Math.hypot(...point)) / 2);
  return { ...mesh, points: mesh.points.map(unit) as Vector[] };
}

/** What the members of its crowd have in common; nothing if the object must be drawn on its own. */
export function crowdOf(parameters: Parameters): string | undefined {
  const { type, shape, keys = {} } = parameters;
  if (type === "joint") return type;
  const single =
    type === "rigid" &&
    !parameters.clones &&
    !parameters.pieces &&
    !parameters.points &&
    parameters.clip_time === undefined;
  if (!single || shape?.type === "plane" || Object.keys(keys).some((key) => key !== "position" && key !== "rotation"))
    return undefined;
  const form = extentsOf(parameters)
    ? shape?.type
    : [shape, parameters.scale, parameters.render_mesh, !parameters.color];
  return JSON.stringify([form, parameters.mode === "ghost", parameters.user?.viewer?.opacity]);
}

/** The channels of a crowd, with an element for each member. */
export function gather(members: readonly Parameters[], state: State, absent: number): Channels {
  const count = members.length;
  const [position, rotation] = [new Float64Array(3 * count), new Float32Array(4 * count)];
  const [status, energy] = [new Int32Array(count), new Float32Array(count)];
  members.forEach(({ name }, member) => {
    const own: Channels | undefined = state.objects[name];
    status[member] = own?.status?.[0] ?? absent;
    if (!own?.position || !own.rotation) return;
    for (let i = 0; i < 3; i++) position[3 * member + i] = own.position[i];
    for (let i = 0; i < 4; i++) rotation[4 * member + i] = own.rotation[i];
    energy[member] = own.energy?.[0] ?? 0;
  });
  return { position, rotation, status, energy };
}
