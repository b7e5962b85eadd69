/** Points the camera: at a scene that has loaded, at what is asked for, and along with someone who is followed. */
import { effect } from "@preact/signals";
import * as three from "three";
import type { Table } from "topple-client";
import { type Camera, isCamera } from "../model.js";
import { news, objects } from "../session/mirror.js";
import { followed, people } from "../session/people.js";
import { quaternionOf } from "../session/values.js";
import { camera, framing } from "../session/view.js";
import type { Studio } from "./studio.js";
import type { World } from "./world.js";

/** Grows a box down to the nearest level plane under it, on which things will land. */
function withGround(box: three.Box3): three.Box3 {
  const levels = [...objects.values()]
    .filter(
      ({ shape, rotation }) =>
        shape?.type === "plane" && new three.Vector3(0, 1, 0).applyQuaternion(quaternionOf(rotation)).y > 0.9,
    )
    .map(({ position }) => position?.[1] ?? 0)
    .filter((level) => level < box.min.y);
  if (levels.length > 0 && !box.isEmpty()) box.min.y = Math.max(...levels);
  return box;
}

/** Gives what must be called before each picture. */
export function directCamera(studio: Studio, world: World, redraw: () => void): (table: Table) => void {
  const look = ({ position, target }: Camera) =>
    studio.look(new three.Vector3(...position), new three.Vector3(...target));
  let hasLooked = false;
  news.on("closed", () => (hasLooked = false));
  framing.subscribe(redraw);
  studio.controls.addEventListener("start", () => (followed.value = undefined));
  studio.controls.addEventListener("change", () => {
    camera.value = { position: studio.camera.position.toArray(), target: studio.controls.target.toArray() };
  });
  effect(() => {
    const theirs = people.value.find(({ key }) => key === followed.value)?.camera;
    if (theirs) look(theirs);
  });

  function firstLook(table: Table): void {
    const hint = [...objects.values()].map(({ user }) => user?.viewer?.camera).find(isCamera);
    if (hint) look(hint);
    else studio.frame(withGround(world.bounds(table)));
    dispatchEvent(new Event("topple-drawn"));
  }

  function answer(table: Table, names: readonly string[], ifHidden = false): void {
    const box = world.bounds(table, names.length > 0 ? names : undefined);
    if (ifHidden && studio.sees(box)) return;
    const direction = studio.camera.position.clone().sub(studio.controls.target).normalize();
    followed.value = undefined;
    if (!ifHidden) return studio.frame(names.length > 0 ? box : withGround(box), direction);
    // It only backs away, so that what was in view stays there.
    const seen = new three.Sphere(studio.controls.target, studio.controls.getDistance() / 2.8);
    studio.frame(withGround(box).expandByPoint(seen.center), direction);
    if (studio.controls.getDistance() < 2.8 * seen.radius)
      studio.look(studio.controls.target.clone().addScaledVector(direction, 2.8 * seen.radius), studio.controls.target);
  }

  return (table) => {
    if (!world.complete) return;
    if (!hasLooked) firstLook(table);
    hasLooked = true;
    const asked = framing.peek();
    // What was just added may have yet to come through the stream.
    if (!asked?.names.every((name) => objects.has(name) && objects.get(name)?.enabled !== false)) return;
    framing.value = undefined;
    answer(table, asked.names, asked.ifHidden);
  };
}
