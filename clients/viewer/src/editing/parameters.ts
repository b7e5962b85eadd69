/** Sets parameters of the selected objects, or the scene's settings. */
import type { Arguments } from "topple-client";
import type { Row } from "../model.js";
import { notice } from "../notices.js";
import { formOf, memberRows } from "../session/rows.js";
import { presentOf } from "../session/selection.js";
import { equal, isMap, type Path, valueAt, withMembers } from "../session/values.js";
import { carry } from "./carry.js";
import { type Draft, rowOf } from "./draft.js";
import { edit } from "./editor.js";
import { keyAt, now, tracksOf, withKey } from "./keys.js";
import { withPointsFollowed } from "./repoint.js";

/** Gives the new value from the old one; undefined restores the default. */
export type Update = (old: unknown) => unknown;

/** What a map starts with, by its name or its type, if it cannot be empty. */
const STARTS: Record<string, Arguments> = {
  pieces: { from: "voronoi" },
  focus: { radius: 0.5 },
  inertia: { moments: 1 },
  grid: { count: [3, 3, 1] },
  radial: { count: 8 },
  list: { positions: [[0, 0, 0]] },
  emitter: { count: 20, rate: 5 },
  compound: { parts: [{ shape: { type: "box" } }] },
};

export function startOf(name: string, meshes: string[] = []): Arguments {
  if (name !== "mesh") return STARTS[name] ?? {};
  if (meshes.length === 0) throw new Error("The scene has no mesh yet. Add one with Add, Mesh from a file.");
  return { mesh: meshes[0] };
}

function assign(row: Row, current: unknown, [key, ...rest]: Path, update: Update, name = ""): unknown {
  if (key === undefined) return update(current ?? row.default);
  const form = formOf(row, isMap(current) ? current : {});
  const type = form.type === "variant" ? valueAt(row.default, ["type"]) : undefined;
  const map = isMap(current) ? current : withMembers(startOf(name), { type });
  const member = memberRows(row, map)?.(key) ?? { type: "any" };
  const value = assign(member, map[key], rest, update, key);
  if (value == null && !isMap(current)) return current;
  return withMembers(map, { ...(value != null && member.excludes && { [member.excludes]: undefined }), [key]: value });
}

/** A keyed parameter gets a key at that time instead. */
export function withParameter(name: string, object: Arguments, path: Path, update: Update, time: number): Arguments {
  const track = path.join(".");
  if (track in tracksOf(object)) {
    const value = update(keyAt(object, track, time)?.value ?? valueAt(presentOf(name), path));
    if (value == null) throw new Error(`${path.join(" ")} has keys, so it needs a value. Its ◆ removes a key.`);
    return withKey(object, track, time, value);
  }
  const changed = withPointsFollowed(object, assign(rowOf(name, object), object, path, update) as Arguments);
  // An initial state would hide the new pose.
  const moves = (track === "position" || track === "rotation") && !equal(changed, object);
  if (!moves || !changed.initial_state) return changed;
  notice(`${name} starts from its ${track} again, so the initial state that was set is gone. Undo brings it back.`);
  return withMembers(changed, { initial_state: undefined });
}

export function setParameter(names: readonly string[], path: Path, update: Update): Promise<void> {
  const time = now();
  return edit(`set ${path.join(" ").replaceAll("_", " ")}`, async (draft: Draft) => {
    for (const [name, object] of await draft.require(names))
      draft.set(name, withParameter(name, object, path, update, time));
  });
}

/** Changes what differs between two whole versions of an object, and leaves the rest as it is by now. */
export function rewriteObject(name: string, from: Arguments, to: Arguments): Promise<void> {
  return edit(`edit ${name}`, async (draft) => {
    const [[present, object]] = await draft.require([name]);
    draft.set(
      present,
      carry(rowOf(present, object), object, from, to, (_path, _current, wanted) => wanted) as Arguments,
    );
  });
}
