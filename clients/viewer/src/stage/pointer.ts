/** A click selects, and a drag on a body pulls it with a spring. A drag anywhere else is left to the camera. */
import * as three from "three";
import type { SceneObject } from "topple-client";
import { attempt } from "../notices.js";
import type { Session } from "../session.js";
import type { Studio } from "./studio.js";
import type { Pick, World } from "./world.js";

const CLICK_PIXELS = 4;

interface Press {
  x: number;
  y: number;
  pick?: Pick;
  /** The object under the pointer, if it can be pulled. */
  object?: SceneObject;
  moved: boolean;
}

export function followPointer(session: Session, studio: Studio, world: World): void {
  const canvas = studio.renderer.domElement;
  let press: Press | undefined;

  function rayAt({ clientX, clientY }: PointerEvent): three.Raycaster {
    const { left, top, width, height } = canvas.getBoundingClientRect();
    const raycaster = new three.Raycaster();
    const place = new three.Vector2((2 * (clientX - left)) / width - 1, 1 - (2 * (clientY - top)) / height);
    raycaster.setFromCamera(place, studio.camera);
    return raycaster;
  }

  function down(event: PointerEvent): void {
    if (event.button !== 0 || event.target !== canvas) return;
    const pick = world.pick(rayAt(event));
    const movable = pick && session.writable && (session.objects.get(pick.name)?.mode ?? "dynamic") === "dynamic";
    const object = movable ? session.scene?.object(pick.name) : undefined;
    press = { x: event.clientX, y: event.clientY, pick, object, moved: false };
    studio.controls.enabled = !object;
  }

  function move(event: PointerEvent): void {
    if (!press || (!press.moved && Math.hypot(event.clientX - press.x, event.clientY - press.y) < CLICK_PIXELS)) return;
    const { pick, object, moved } = press;
    press.moved = true;
    if (!pick || !object) return;
    const facing = studio.camera.getWorldDirection(new three.Vector3());
    const plane = new three.Plane().setFromNormalAndCoplanarPoint(facing, pick.point);
    const target = (rayAt(event).ray.intersectPlane(plane, new three.Vector3()) ?? pick.point).toArray();
    if (moved) object.scene.client.notify("object.grab", { scene: object.scene.name, object: object.name, target });
    else void attempt(() => object.grab({ element: pick.element, point: pick.point.toArray(), target }));
  }

  function up(): void {
    if (press && !press.moved) session.select(press.pick?.name);
    // A reset or a seek may have ended the grab already.
    else void press?.object?.release().catch(() => undefined);
    studio.controls.enabled = true;
    press = undefined;
  }

  // Captured, to decide before the camera's controls see the press.
  addEventListener("pointerdown", down, { capture: true });
  addEventListener("pointermove", move);
  addEventListener("pointerup", up);
  addEventListener("pointercancel", up);
}
