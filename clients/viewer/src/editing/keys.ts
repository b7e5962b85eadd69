/** Sets, moves and removes keys. */
import type { Arguments } from "topple-client";
import type { Key, Rotation } from "../model.js";
import { notice } from "../notices.js";
import { step, stepRate } from "../session/mirror.js";
import { presentOf } from "../session/selection.js";
import { degreesOf, isMap, type Path, valueAt, withMembers } from "../session/values.js";
import type { Draft } from "./draft.js";
import { edit } from "./editor.js";

export const now = () => step.peek() / stepRate.peek();
/** A key need not fall on a step, and counts as being at the nearest. */
export const stepOf = (time: number) => Math.round(time * stepRate.peek());
const isAt = (key: Key, time: number) => stepOf(key.time) === stepOf(time);

export const tracksOf = (object?: Arguments) => (object?.keys ?? {}) as Record<string, Key[]>;
export const keyAt = (object: Arguments | undefined, track: string, time: number) =>
  tracksOf(object)[track]?.find((key) => isAt(key, time));

function withValueAt(map: unknown, [key, ...rest]: Path, value: unknown): unknown {
  if (key === undefined) return value;
  // A map that was never written may need more than this one member.
  return isMap(map) ? withMembers(map, { [key]: withValueAt(map[key], rest, value) }) : map;
}

/** A parameter that loses its last key keeps that key's value. */
function withTrack(object: Arguments, track: string, keys: Key[]): Arguments {
  const sorted = keys.length > 0 ? [...keys].sort((a, b) => a.time - b.time) : undefined;
  const tracks = withMembers(tracksOf(object), { [track]: sorted });
  const changed = withMembers(object, { keys: Object.keys(tracks).length > 0 ? tracks : undefined });
  if (sorted) return changed;
  const loop = (object.loop as string[] | undefined)?.filter((path) => path !== track);
  return withValueAt(withMembers(changed, { loop }), track.split("."), tracksOf(object)[track][0].value) as Arguments;
}

/** Its first key may have made it animated. */
function setKeys(draft: Draft, name: string, object: Arguments): void {
  if (object.mode === "animated" && !object.keys)
    notice(`${name} has no keys now, and stays where it is. Set its mode to dynamic to let it fall.`);
  draft.set(name, object);
}

export function withKey(object: Arguments, track: string, time: number, value: unknown): Arguments {
  const others = tracksOf(object)[track]?.filter((key) => !isAt(key, time)) ?? [];
  return withTrack(object, track, [...others, { time, ...keyAt(object, track, time), value }]);
}

/** The simulation would take such an object at once, and its keys would seem to do nothing. */
function ignoresPoseKeys({ mode, trigger, trigger_time, follow }: Arguments): boolean {
  const follows = isMap(follow) && !!(follow.position || follow.rotation);
  return mode === "static" || (mode === "dynamic" && trigger === "immediately" && !trigger_time && !follows);
}

/** Sets a key with the present value, or takes off the one that is there. */
export function toggleKey(names: readonly string[], path: Path): Promise<void> {
  const [track, time] = [path.join("."), now()];
  return edit(`key ${path.join(" ")}`, async (draft) => {
    const found = await draft.require(names);
    const removes = found.every(([, object]) => keyAt(object, track, time));
    for (const [name, object] of found) {
      if (removes) {
        setKeys(
          draft,
          name,
          withTrack(
            object,
            track,
            tracksOf(object)[track].filter((key) => !isAt(key, time)),
          ),
        );
        continue;
      }
      const { parameters } = await draft.scene.object(name).get();
      const present = valueAt(parameters, path);
      // Only keys in degrees can turn the long way round.
      const shown = track === "rotation" ? { degrees: degreesOf((present ?? undefined) as Rotation) } : present;
      const value = keyAt(object, track, time)?.value ?? shown;
      if (value == null) throw new Error(`Give ${path.join(" ")} a value first.`);
      const isFirstPose = ["position", "rotation"].includes(track) && !(track in tracksOf(object));
      const animates = isFirstPose && !presentOf(name)?.keys?.mode && ignoresPoseKeys(parameters);
      draft.needsRerun ||= animates && time > 0;
      if (animates) notice(`The mode of ${name} is now animated, so that it follows its keys.`);
      draft.set(name, withKey(animates ? withMembers(object, { mode: "animated" }) : object, track, time, value));
    }
  });
}

/** Changes all the keys that these objects have at one step. `change` gives nothing to take a key off. */
function changeKeys(label: string, names: readonly string[], at: number, change: (key: Key) => Key | undefined) {
  return edit(label, async (draft) => {
    for (const [name, object] of await draft.require(names)) {
      const changeTrack = (changed: Arguments, [track, keys]: [string, Key[]]) => {
        const next = keys.flatMap((key) => (stepOf(key.time) === at ? (change(key) ?? []) : key));
        if (new Set(next.map(({ time }) => time)).size < next.length)
          throw new Error(`${name} has a key for ${track} there already.`);
        return withTrack(changed, track, next);
      };
      setKeys(draft, name, Object.entries(tracksOf(object)).reduce(changeTrack, object));
    }
  });
}

/** One that lies between steps keeps its offset. */
function shifted(key: Key, steps: number): Key {
  const place = Number((key.time * stepRate.peek()).toFixed(6)) + steps;
  return { ...key, time: Math.max(place, 0) / stepRate.peek() };
}

export const moveKeys = (names: readonly string[], from: number, to: number) =>
  changeKeys("move keys", names, from, (key) => shifted(key, to - from));
export const removeKeys = (names: readonly string[], at: number) =>
  changeKeys("remove keys", names, at, () => undefined);
export const easeKeys = (names: readonly string[], at: number, ease: string) =>
  changeKeys("ease keys", names, at, (key) => ({ ...key, ease }));
