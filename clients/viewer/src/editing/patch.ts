/** The least that `object.set` must be sent to turn one value into another. */
import type { Arguments } from "topple-client";
import type { Row } from "../model.js";
import { formOf, sharedRows } from "../session/rows.js";
import { equal, isMap, membersIn, numbersOf } from "../session/values.js";

export const AXES = ["x", "y", "z"];
export const DEGREES: Row = { type: "real", width: 3, default: [0, 0, 0] };

function vectorPatch(row: Row, before: unknown, after: unknown): unknown {
  const [old, numbers] = [before ?? row.default, after].map((value) => numbersOf(value, row.width ?? 0));
  const changed =
    old && numbers && !row.color ? AXES.flatMap((axis, i) => (old[i] === numbers[i] ? [] : [[axis, numbers[i]]])) : [];
  return changed.length > 0 && changed.length < (row.width ?? 0) ? Object.fromEntries(changed) : after;
}

/** For values that differ. */
export function patchOf(row: Row, before: unknown, after: unknown): unknown {
  if (after == null) return null;
  if (row.width) return vectorPatch(row, before, after);
  if (row.type === "rotation" && isMap(after) && !Array.isArray(before))
    return { degrees: vectorPatch(DEGREES, (before as Arguments | undefined)?.degrees, after.degrees) };
  const rowOf = sharedRows(row, before, after);
  if (!rowOf) return after;
  const [old, map] = [before, after] as Arguments[];
  const changed = membersIn(old, map).filter((key) => !equal(old[key], map[key]));
  const patch = Object.fromEntries(changed.map((key) => [key, patchOf(rowOf(key), old[key], map[key])]));
  return formOf(row, after).type === "variant" ? { type: map.type, ...patch } : patch;
}
