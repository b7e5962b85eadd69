/** Pins and maps go by the numbers of a soft body's points, so they must follow when it gets other points. */
import type { Arguments } from "topple-client";
import { notice } from "../notices.js";
import { description } from "../session/connection.js";
import { rowsOf } from "../session/rows.js";
import { equal, isMap, numbersOf, valueAt, withMembers } from "../session/values.js";

type Grid = [across: number, along: number];

/** All that decides the points of a shape, with its defaults. */
function pointsOf(object: Arguments): unknown[] {
  const row = rowsOf(description.peek(), object).shape;
  const shape = (object.shape ?? row.default) as Arguments;
  const member = (key: string) => shape[key] ?? row.variants?.[String(shape.type)]?.parameters?.[key]?.default;
  if (object.clones) return ["clones", ...["type", "count", "mesh"].map((key) => valueAt(object.clones, [key]))];
  return [shape.type, ...["points", "segments", "subdivisions", "mesh"].map(member)];
}

function gridOf([type, points]: unknown[]): Grid | undefined {
  return type === "sheet" ? (numbersOf(points, 2) as Grid) : type === "line" ? [Number(points), 1] : undefined;
}

/** The point of one grid that lies nearest to a point of another. */
function nearest(point: number, from: Grid, to: Grid): number {
  const scaled = (place: number, axis: number) => Math.round((place * (to[axis] - 1)) / (from[axis] - 1 || 1));
  return scaled(point % from[0], 0) + to[0] * scaled(Math.floor(point / from[0]), 1);
}

/** Between two sheets or two lines they stay at their places. Otherwise they are taken off. */
export function withPointsFollowed(before: Arguments, after: Arguments): Arguments {
  if (after.type !== "soft" || equal(pointsOf(before), pointsOf(after))) return after;
  const [from, to] =
    pointsOf(before)[0] === pointsOf(after)[0] ? [before, after].map((each) => gridOf(pointsOf(each))) : [];
  const sources = from && to && Array.from({ length: to[0] * to[1] }, (_, point) => nearest(point, to, from));
  let hasLost = false;
  const lost = () => void (hasLost = true);

  function indices(list: unknown): number[] | undefined {
    if (!from || !to || !sources || !Array.isArray(list)) return lost();
    const old = new Set<number>(list);
    // One that lies amid others fills the gaps that a finer grid opens between them.
    const fills = (point: number) => [1, from[0]].some((stride) => old.has(point + stride) || old.has(point - stride));
    const gaps = sources.flatMap((source, point) => (old.has(source) && fills(source) ? [point] : []));
    return [...new Set([...list.map((point) => nearest(point, from, to)), ...gaps])].sort((a, b) => a - b);
  }

  function map(given: unknown): unknown {
    if (given == null || typeof given === "string") return given;
    if (!isMap(given)) return Array.isArray(given) && sources ? sources.map((source) => given[source]) : lost();
    const points = indices(given.points);
    return points && { points };
  }

  function withMaps(value: unknown): unknown {
    if (!isMap(value)) return value;
    if (!("map" in value))
      return Object.fromEntries(
        Object.entries(value).map(([key, each]) => [key, key === "user" ? each : withMaps(each)]),
      );
    const weights = map(value.map);
    return weights ? { ...value, map: weights } : value.value;
  }

  const attach = (after.attach as Arguments[] | undefined)?.map((entry) => ({
    ...entry,
    points: indices(entry.points),
  }));
  const followed = withMembers(withMaps(after) as Arguments, {
    pinned: after.pinned == null || isMap(after.pinned) ? after.pinned : indices(after.pinned),
    mass_map: map(after.mass_map),
    attach: attach?.filter(({ points }) => points),
    initial_state: after.initial_state && lost(),
  });
  if (hasLost)
    notice(
      `${after.name} has other points now, so what was painted or stored for the old ones is gone. Undo brings it back.`,
    );
  return followed;
}
