/** A soft body's pins and maps, as a weight for each point. */
import { type Arguments, channelsOf, STATUSES } from "topple-client";
import type { Row } from "../model.js";
import { moment } from "../session/mirror.js";
import { isMap, type Path, valueAt } from "../session/values.js";
import { setParameter } from "./parameters.js";

export const isPins = (path: Path) => path[0] === "pinned";
export const isPaintable = (path: Path, row: Row) =>
  !!row.map || (path.length === 1 && ["pinned", "mass_map"].includes(path[0]));

/** A map of 0, or of nothing, would do nothing. */
export function checkPaintable(path: Path, given: unknown): void {
  const { value, base } = isMap(given) ? given : { value: given, base: undefined };
  if (isPins(path) || path[0] === "mass_map" || value || base || (value === 0 && path.at(-1) === "rest_length")) return;
  throw new Error(`Give ${path.join(" ").replaceAll("_", " ")} a value first. Painting says where that value holds.`);
}

/** The maps that the object's mesh has by name. */
export type NamedMaps = Record<string, number[]>;

function ofIndices(indices: unknown, count: number): number[] {
  const weights = Array<number>(count).fill(0);
  const list = indices instanceof Uint8Array ? new Int32Array(new Uint8Array(indices).buffer) : (indices as number[]);
  for (const index of list) if (index < count) weights[index] = 1;
  return weights;
}

function ofMap(map: unknown, count: number, named: NamedMaps): number[] {
  if (isMap(map)) return ofIndices(map.points, count);
  const given =
    typeof map === "string"
      ? named[map]
      : map instanceof Uint8Array
        ? new Float32Array(new Uint8Array(map).buffer)
        : (map as number[] | undefined);
  return Array.from({ length: count }, (_, i) => given?.[i] ?? 1);
}

/** A shape does not say which points it pins, but their status does. */
function ofPinningShape(name: string, count: number): number[] {
  const table = moment.peek()?.table;
  const status = table && channelsOf(table, name)?.status;
  return Array.from({ length: count }, (_, i) => Number(STATUSES[status?.[i] ?? -1] === "animated"));
}

export function weightsOf(name: string, path: Path, value: unknown, count: number, named: NamedMaps): number[] {
  if (isPins(path)) return isMap(value) ? ofPinningShape(name, count) : ofIndices(value ?? [], count);
  return ofMap(path[0] === "mass_map" ? value : valueAt(value, ["map"]), count, named);
}

/** Gives the points of a stroke their weights, and leaves the others as the daemon has them. */
export function paint(name: string, path: Path, stroke: Map<number, number>, count: number, named: NamedMaps) {
  return setParameter([name], path, (old) => {
    const weights = weightsOf(name, path, old, count, named).map((weight, point) => stroke.get(point) ?? weight);
    if (isPins(path))
      return weights.some(Boolean) ? weights.flatMap((weight, point) => (weight > 0 ? [point] : [])) : undefined;
    if (path[0] === "mass_map") return weights;
    checkPaintable(path, old);
    return { ...(isMap(old) ? old : ({ value: old } as Arguments)), map: weights };
  });
}
