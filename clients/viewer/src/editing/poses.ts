/** Where objects stand on their timelines, and the edit that the handles make of that. */
import { computed } from "@preact/signals";
import { Quaternion, Vector3 } from "three";
import { channelsOf, STATUSES, type Vector } from "topple-client";
import type { Parameters, Rotation } from "../model.js";
import { mayEdit, moment, namesRevision, objects } from "../session/mirror.js";
import { presentOf, selection } from "../session/selection.js";
import { degreesOf, numbersOf, quaternionOf } from "../session/values.js";
import { painted } from "../session/view.js";
import { edit } from "./editor.js";
import { now } from "./keys.js";
import { withParameter } from "./parameters.js";

const ON_TIMELINE = new Set(
  ["waiting", "animated", "static", "ghost", "disabled"].map((status) => STATUSES.indexOf(status as never)),
);
/** Of a large selection, only so many are looked at. */
const MOST_CHECKED = 100;
const UNMOVED = 1e-9;

export interface Pose {
  position: Vector3;
  rotation: Quaternion;
  scale: Vector3;
}

export function poseOf(name: string): Pose {
  const { position = [0, 0, 0], rotation, scale } = presentOf(name) ?? ({} as Parameters);
  return {
    position: new Vector3(...position),
    rotation: quaternionOf(rotation),
    scale: new Vector3(...(numbersOf(scale, 3) ?? [1, 1, 1])),
  };
}

/** Handles change where an object starts. One that the simulation has carried `away` from there has none. */
export const handleState = computed(() => {
  const names = (void namesRevision.value, selection.value);
  if (!mayEdit.value || painted.value || !names.some((name) => (objects.get(name)?.type ?? "rule") !== "rule"))
    return "none";
  const present = moment.value;
  const isAway = (name: string) =>
    present && channelsOf(present.table, name)?.status?.some((status) => !ON_TIMELINE.has(status));
  return present?.step && names.slice(-MOST_CHECKED).some(isAway) ? "away" : "shown";
});

const rounded = (value: number, decimals: number) => Number(value.toFixed(Math.min(Math.max(decimals, 0), 12))) + 0;

/** In the angles nearest to the old ones, so that keys keep their whole turns. */
function turnedTo(rotation: Quaternion, old?: Rotation): Rotation {
  const [from, [x, y, z]] = [degreesOf(old ?? undefined), degreesOf(rotation.toArray())];
  const near = (angles: Vector) => angles.map((angle, i) => angle + 360 * Math.round((from[i] - angle) / 360));
  const distance = (angles: number[]) => Math.hypot(...angles.map((angle, i) => angle - from[i]));
  const [first, second] = [near([x, y, z]), near([x + 180, 180 - y, z + 180])];
  return { degrees: (distance(second) < distance(first) ? second : first).map((angle) => rounded(angle, 2)) as Vector };
}

/** Sets only the numbers that the drag has changed, with no more digits than can be seen from that distance. */
export function setPoses(
  label: string,
  from: Map<string, Pose>,
  to: Map<string, Pose>,
  distance: number,
  gesture: object,
) {
  const time = now();
  const touched = touchedIn(gesture);
  return edit(
    label,
    async (draft) => {
      const names = [...to.keys()];
      for (const [i, [name, object]] of (await draft.require(names)).entries()) {
        const [start, end] = [from.get(names[i]), to.get(names[i])] as Pose[];
        // What a drag has changed once must also be changed back, if the pointer returns.
        const differs = (what: string, difference: number) => (
          Math.abs(difference) > UNMOVED && touched.add(`${i} ${what}`),
          touched.has(`${i} ${what}`)
        );
        let changed = object;
        for (const [path, decimals] of [
          ["position", 3 - Math.floor(Math.log10(distance))],
          ["scale", 3],
        ] as const) {
          const [was, is] = [start[path].toArray(), end[path].toArray()];
          const moves = is.map((value, axis) => differs(`${path} ${axis}`, value - was[axis]));
          const update = (old: unknown) =>
            (numbersOf(old, 3) ?? was).map((value, axis) =>
              moves[axis] ? rounded(is[axis], decimals) || (path === "scale" ? is[axis] : 0) : value,
            );
          if (moves.includes(true)) changed = withParameter(name, changed, [path], update, time);
        }
        if (differs("rotation", 1 - Math.abs(start.rotation.dot(end.rotation))))
          changed = withParameter(name, changed, ["rotation"], (old) => turnedTo(end.rotation, old as Rotation), time);
        draft.set(name, changed);
      }
    },
    gesture,
  );
}

const touches = new WeakMap<object, Set<string>>();

function touchedIn(gesture: object): Set<string> {
  return touches.get(gesture) ?? (touches.set(gesture, new Set()).get(gesture) as Set<string>);
}
