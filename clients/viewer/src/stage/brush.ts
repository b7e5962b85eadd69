/** Shows a soft body's pins or one of its maps on its points, and paints them with the pointer. */
import { effect } from "@preact/signals";
import * as three from "three";
import { channelsOf, type Table } from "topple-client";
import { isPins, type NamedMaps, paint, weightsOf } from "../editing/weights.js";
import { attempt } from "../notices.js";
import { scene } from "../session/connection.js";
import { objects } from "../session/mirror.js";
import { details, primary } from "../session/selection.js";
import { valueAt } from "../session/values.js";
import { brush, painted } from "../session/view.js";
import type { Studio } from "./studio.js";
import type { World } from "./world.js";

const [NONE, FULL] = [new three.Color("#1d4ed8"), new three.Color("#ff2d1a")];

export const colorOfWeight = (weight: number) => NONE.clone().lerp(FULL, Math.min(weight, 1));
const pointerOf = ({ offsetX, offsetY }: PointerEvent) => new three.Vector2(offsetX, offsetY);

/** Gives what must be called before each picture. */
export function showBrush(
  studio: Studio,
  world: World,
  container: HTMLElement,
  redraw: () => void,
): (table: Table) => void {
  const canvas = studio.renderer.domElement;
  const material = new three.PointsMaterial({
    sizeAttenuation: false,
    vertexColors: true,
    depthTest: false,
    transparent: true,
  });
  const dots = Object.assign(new three.Points(new three.BufferGeometry(), material), { frustumCulled: false });
  const ring = container.appendChild(Object.assign(document.createElement("div"), { id: "brush", hidden: true }));
  studio.scene.add(dots);
  let places: ArrayLike<number> = [];
  let named: NamedMaps = {};
  /** Those that are being painted, and that the daemon has yet to take. */
  const strokes = new Set<Map<number, number>>();
  let stroke: Map<number, number> | undefined;
  let last = new three.Vector2();

  effect(() => {
    void [details.value, painted.value];
    ring.hidden ||= !painted.value;
    if (painted.value || dots.visible) redraw();
  });
  painted.subscribe(async (path) => {
    const mesh = objects.get(primary.peek() ?? "")?.shape?.mesh;
    if (!path || !mesh || isPins(path)) return;
    named = (valueAt(
      await scene
        .peek()
        ?.get()
        .catch(() => undefined),
      ["meshes", mesh, "maps"],
    ) ?? {}) as NamedMaps;
    redraw();
  });

  /** The points under the brush, but for those on the far side of the body. */
  function pointsUnder(pointer: three.Vector2): number[] {
    const { radius } = brush.peek();
    const { left, top } = canvas.getBoundingClientRect();
    const hit = world.pick(
      studio.rayAt({ clientX: left + pointer.x, clientY: top + pointer.y }),
      primary.peek(),
    )?.point;
    const metresPerPixel =
      (2 * Math.tan(three.MathUtils.degToRad(studio.camera.getEffectiveFOV() / 2))) / canvas.clientHeight;
    const reach = hit ? 4 * radius * metresPerPixel * hit.distanceTo(studio.camera.position) : Infinity;
    return Array.from({ length: places.length / 3 }, (_, point) => point).filter((point) => {
      const place = new three.Vector3().fromArray(places, 3 * point);
      return (
        (studio.onScreen(place)?.distanceTo(pointer) ?? Infinity) <= radius && (!hit || place.distanceTo(hit) <= reach)
      );
    });
  }

  function move(event: PointerEvent): void {
    if ((ring.hidden = !painted.peek())) return;
    const size = `${2 * brush.peek().radius}px`;
    Object.assign(ring.style, { left: `${event.offsetX}px`, top: `${event.offsetY}px`, width: size, height: size });
    if (!stroke) return;
    // Dabs half a radius apart join the places that the browser tells of.
    const [from, to] = [last, (last = pointerOf(event))];
    const dabs = Math.max(Math.ceil((2 * from.distanceTo(to)) / brush.peek().radius), 1);
    for (let dab = 1; dab <= dabs; dab++)
      for (const point of pointsUnder(from.clone().lerp(to, dab / dabs)))
        stroke.set(point, event.shiftKey ? 0 : brush.peek().weight);
    redraw();
  }

  // A press beside the body is left to the camera.
  canvas.addEventListener("pointerdown", (event) => {
    if (!painted.peek() || event.button !== 0 || !event.isPrimary) return;
    last = pointerOf(event);
    if (pointsUnder(last).length === 0 && !world.pick(studio.rayAt(event), primary.peek())) return;
    studio.controls.enabled = false;
    strokes.add((stroke = new Map()));
    move(event);
  });
  canvas.addEventListener("pointermove", move);
  canvas.addEventListener("pointerleave", () => (ring.hidden = true));
  for (const type of ["pointerup", "pointercancel"])
    addEventListener(type, async () => {
      const [ended, name, path] = [stroke, primary.peek(), painted.peek()];
      if (!ended) return;
      [stroke, studio.controls.enabled] = [undefined, true];
      if (name !== undefined && path && ended.size > 0)
        await attempt(() => paint(name, path, ended, places.length / 3, named));
      strokes.delete(ended);
      redraw();
    });

  return (table) => {
    const [name, path] = [primary.peek(), painted.peek()];
    if (!(dots.visible = !!path) || name === undefined) return;
    material.size = canvas.clientHeight / 110;
    places = channelsOf(table, name)?.position ?? [];
    const weights = weightsOf(name, path, valueAt(details.peek()?.report?.parameters, path), places.length / 3, named);
    for (const each of strokes) for (const [point, weight] of each) weights[point] = weight;
    const colors = weights.flatMap((weight) => colorOfWeight(weight).toArray());
    dots.geometry.dispose();
    dots.geometry.setAttribute("position", new three.Float32BufferAttribute(Array.from(places), 3));
    dots.geometry.setAttribute("color", new three.Float32BufferAttribute(colors, 3));
  };
}
