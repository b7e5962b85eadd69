/** Adds, duplicates and removes objects, and sets their initial states. */
import type { Arguments, Vector } from "topple-client";
import { notice } from "../notices.js";
import { rarestColor } from "../session/colors.js";
import { objects, step } from "../session/mirror.js";
import { seek } from "../session/playback.js";
import { select, selection } from "../session/selection.js";
import { withMembers } from "../session/values.js";
import { camera, framing } from "../session/view.js";
import { listed, reword } from "../wording.js";
import type { Draft } from "./draft.js";
import { edit, undo, done } from "./editor.js";
import type { Preset } from "./presets.js";
import { withReferences } from "./references.js";

/** How many places are tried for a new object, and how high and deep one must be clear, in metres. */
const PLACES = 24;
const CLEARANCE = { bottom: 0.1, height: 3, depth: 1, gap: 0.5 };

const sum = (a: Vector, b: Vector) => a.map((value, axis) => Number((value + b[axis]).toFixed(6))) as Vector;
const positionOf = (object?: Arguments) => (object?.position ?? [0, 0, 0]) as Vector;

/** On the ground near the middle of the view, clear of what is there now and of where other objects start. */
export async function freePlace({ scene }: Draft, room: number, around = camera.peek().target): Promise<Vector> {
  const [x, z] = [Math.round(around[0]), Math.round(around[2])];
  const width = room + CLEARANCE.gap;
  const starts = [...objects.values()]
    .filter(({ mode, shape }) => mode !== undefined && shape?.type !== "plane")
    .map(positionOf);
  const shape = { type: "box", size: [width, CLEARANCE.height, CLEARANCE.depth] };
  for (let tried = 0; tried < PLACES; tried++) {
    const place: Vector = [x + Math.ceil(tried / 2) * (tried % 2 ? 1 : -1), 0, z];
    if (starts.some((start) => Math.abs(start[0] - place[0]) < width / 2 && Math.abs(start[2] - z) < CLEARANCE.depth))
      continue;
    const hits = await scene.overlap(shape, sum(place, [0, CLEARANCE.bottom + CLEARANCE.height / 2, 0]));
    if (hits.every(({ object }) => objects.get(object)?.shape?.type === "plane")) return place;
  }
  return [x, CLEARANCE.height, z];
}

/** A joint ties the two selected bodies halfway between them, or one to the world above it. */
async function jointEnds(draft: Draft, names: readonly string[]): Promise<Arguments> {
  if (names.length < 1 || names.length > 2)
    throw new Error("Select the one or two objects to join, then add the joint.");
  const [a, b] = await draft.require(names);
  const { objects: state } = await draft.scene.state({ objects: b ? [a[0], b[0]] : [a[0]], channels: ["position"] });
  const [from, to] = [a, b].map(
    (end) => end && ([...(state[end[0]]?.position?.subarray(0, 3) ?? [0, 0, 0])] as Vector),
  );
  return withMembers(
    { a: a[0] },
    { b: b?.[0], position: to ? sum(from, to).map((value) => value / 2) : sum(from, [0, 1.5, 0]) },
  );
}

export function show(names: string[]): void {
  select(names);
  framing.value = { names, ifHidden: true };
}

const isTriggerable = (name: string) => objects.get(name)?.trigger !== undefined;
export const triggerOf = (object: string) => ({ method: "object.trigger", arguments: { object } });

export async function addPreset({ label, object, room }: Preset): Promise<void> {
  const selected = selection.peek();
  if (object.type === "joint" && step.peek() > 0 && [1, 2].includes(selected.length)) {
    for (const warning of (await seek(0)).warnings) notice(reword(warning));
    notice("A joint ties things as they start, so the scene is back at the start.");
  }
  const names = await edit(`add ${label.toLowerCase()}`, async (draft) => {
    const [name] = await draft.freeNames([label.toLowerCase()]);
    const place = room && { position: sum(await freePlace(draft, room), positionOf(object)) };
    const calls = object.type === "rule" && { do: selected.filter(isTriggerable).map(triggerOf) };
    const look = room && !object.mode && object.type !== "fluid" && { color: rarestColor(objects.values()) };
    draft.set(name, {
      name,
      ...object,
      ...place,
      ...look,
      ...calls,
      ...(object.type === "joint" && (await jointEnds(draft, selected))),
    });
    return [name];
  });
  show(names);
}

const nameList = (names: readonly string[]) => (names.length > 1 ? `${names.length} objects` : names[0]);

/** How far along X a copy must go to stand clear of its original. */
async function widthOf({ scene }: Draft, names: string[]): Promise<number> {
  const MOST_MEASURED = 50;
  let [least, most] = [Infinity, -Infinity];
  const measured = names
    .filter((name) => objects.get(name)?.mode && objects.get(name)?.shape?.type !== "plane")
    .slice(0, MOST_MEASURED);
  const state = await scene.state({ objects: measured, channels: ["position"] });
  for (const name of measured) {
    const { meshes, mesh_indices } = await scene.object(name).geometry("render", false);
    const reach = mesh_indices
      ? meshes.flatMap(({ points }) => points).reduce((far, [x, , z]) => Math.max(far, Math.abs(x), Math.abs(z)), 0)
      : 0;
    state.objects[name]?.position?.forEach((x, i) => {
      if (i % 3 === 0) [least, most] = [Math.min(least, x - reach), Math.max(most, x + reach)];
    });
  }
  return most > least ? Number((1.1 * (most - least)).toPrecision(2)) : 0;
}

/** Copies stand beside their originals, and name each other as those do. */
export async function duplicate(names: readonly string[]): Promise<void> {
  if (names.length === 0) return;
  const copies = await edit(`duplicate ${nameList(names)}`, async (draft) => {
    const originals = await draft.require(names);
    const free = await draft.freeNames(originals.map(([name]) => name.replace(/ \d+$/, "")));
    const copyOf = new Map(originals.map(([name], i) => [name, free[i]]));
    const shift: Vector = [await widthOf(draft, [...copyOf.keys()]), 0, 0];
    originals.forEach(([, object], i) => {
      const copy = withReferences(object, (name) => copyOf.get(name) ?? name);
      const keys = copy.keys as { position?: { value: Vector }[] } | undefined;
      const moved = keys?.position && {
        ...keys,
        position: keys.position.map((key) => ({ ...key, value: sum(key.value, shift) })),
      };
      const own = { name: free[i], seed_name: undefined, initial_state: undefined, hold: undefined };
      draft.set(free[i], withMembers(copy, { ...own, position: sum(positionOf(copy), shift), keys: moved ?? keys }));
    });
    return free;
  });
  show(copies);
}

/** Their joints go with them, and whatever else names them lets go. */
export async function remove(names: readonly string[]): Promise<void> {
  if (names.length === 0) return;
  select([]);
  const freed: string[] = [];
  const removed = await edit(`remove ${nameList(names)}`, async (draft) => {
    const gone = new Set((await draft.require(names)).map(([name]) => name));
    for (const name of await draft.dependentsOf(gone)) {
      const object = draft.get(name) as Arguments;
      if (object.type === "joint") gone.add(name);
      else {
        freed.push(name);
        draft.set(
          name,
          withReferences(object, (other) => (gone.has(other) ? undefined : other)),
        );
      }
    }
    for (const name of gone) draft.set(name, undefined);
    return [...gone];
  });
  const deed = done.peek().at(-1);
  notice(`Removed ${listed(removed)}.${freed.length > 0 ? ` That changes ${listed(freed)} too.` : ""}`, {
    offer: { label: "Undo", action: undo },
    holds: () => done.value.at(-1) === deed,
  });
}

/** With no names, of the whole scene. It shows only from the start, so the scene goes there. */
