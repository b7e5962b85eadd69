/** Carries a change over to a value that others may have changed since: the heart of undo. */
import type { Arguments } from "topple-client";
import type { Row } from "../model.js";
import { formOf, sharedRows } from "../session/rows.js";
import { equal, isMap, membersIn, numbersOf, type Path, withMembers } from "../session/values.js";
import { DEGREES } from "./patch.js";

/** Hears of a place that is no longer as `from` had it, and gives the value to put there. */
export type Clash = (path: Path, current: unknown, wanted: unknown) => unknown;

/** The numbers of a vector or the angles of a rotation, where the value has such. */
function componentsOf(row: Row, value: unknown): number[] | undefined {
  if (row.type === "rotation")
    return Array.isArray(value) ? undefined : componentsOf(DEGREES, (value as Arguments | undefined)?.degrees);
  return row.width && !row.color ? numbersOf(value ?? row.default, row.width) : undefined;
}

function carryMembers(rowOf: (key: string) => Row, [current, from, to]: Arguments[], clash: Clash, path: Path) {
  const carried = Object.fromEntries(
    membersIn(from, to).map((key) => [key, carry(rowOf(key), current[key], from[key], to[key], clash, [...path, key])]),
  );
  const merged = withMembers(current, carried);
  // A density cannot come back beside a mass that someone else has given.
  const excluded = Object.keys(carried).filter((key) => current[key] == null && (rowOf(key).excludes ?? "") in merged);
  return withMembers(merged, Object.fromEntries(excluded.map((key) => [key, undefined])));
}

/** `current`, with each part that went from `from` to `to` doing the same. */
export function carry(row: Row, current: unknown, from: unknown, to: unknown, clash: Clash, path: Path = []): unknown {
  if (equal(from, to) || equal(current, to)) return current;
  if (equal(current, from)) return to;
  const [now, old, wanted] = [current, from, to].map((value) => componentsOf(row, value));
  if (now && old && wanted) {
    if (equal(now, old)) return to;
    const numbers = now.map((number, i) => carry({ type: "real" }, number, old[i], wanted[i], clash, path));
    return row.type === "rotation" ? { degrees: numbers } : numbers;
  }
  // A group that one of the two lacks is as good as empty, unless it cannot do without a member.
  const form = formOf(row, current);
  const needsMember = form.type === "group" && Object.values(form.parameters ?? {}).some(({ required }) => required);
  const empty =
    !isMap(current) || needsMember
      ? undefined
      : form.type === "variant"
        ? row.default && { type: (row.default as Arguments).type }
        : {};
  const maps = [current, from ?? empty, to ?? empty];
  const rowOf = sharedRows(row, ...maps);
  return rowOf ? carryMembers(rowOf, maps as Arguments[], clash, path) : clash(path, current, to);
}
