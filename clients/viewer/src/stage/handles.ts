/** The handles that move, turn and scale the selected objects. */
import { effect } from "@preact/signals";
import * as three from "three";
import { TransformControls } from "three/addons/controls/TransformControls.js";
import { coalesced } from "../coalesced.js";
import { handleState, type Pose, poseOf, setPoses } from "../editing/poses.js";
import { attempt } from "../notices.js";
import { revision } from "../session/mirror.js";
import { pendingEdits } from "../session/queue.js";
import { details, selection } from "../session/selection.js";
import { tool } from "../session/view.js";
import type { Studio } from "./studio.js";

const MODES = { Move: "translate", Turn: "rotate", Scale: "scale" } as const;
/** While Shift is held: metres, radians and a factor. */
const SNAPS = { translationSnap: 0.25, rotationSnap: Math.PI / 12, scaleSnap: 0.25 };
const SMALLEST_FACTOR = 0.01;

/** Gives whether the pointer is on one of them. */
export function showHandles(studio: Studio, redraw: () => void): () => boolean {
  const controls = new TransformControls(studio.camera, studio.renderer.domElement);
  const pivot = new three.Object3D();
  studio.scene.add(pivot, controls.getHelper());
  let drag: { from: three.Object3D; poses: Map<string, Pose>; gesture: object } | undefined;

  function place(): void {
    const poses = selection.peek().map(poseOf);
    pivot.position.copy(
      poses.reduce((sum, { position }) => sum.add(position), new three.Vector3()).divideScalar(poses.length),
    );
    pivot.quaternion.copy(poses.length === 1 ? poses[0].rotation : new three.Quaternion());
    pivot.scale.setScalar(1);
  }

  /** Each object turns and scales about the pivot, and is scaled along its own axes. */
  function draggedPoses({ from, poses }: NonNullable<typeof drag>): Map<string, Pose> {
    const turn = pivot.quaternion.clone().multiply(from.quaternion.clone().invert());
    const factors = pivot.scale.clone().max(new three.Vector3().setScalar(SMALLEST_FACTOR));
    const moved = ({ position, rotation, scale }: Pose) => ({
      position: position.clone().sub(from.position).multiply(factors).applyQuaternion(turn).add(pivot.position),
      rotation: turn.clone().multiply(rotation),
      scale: scale.clone().multiply(factors),
    });
    return new Map([...poses].map(([name, pose]) => [name, moved(pose)]));
  }

  let next: (() => Promise<void>) | undefined;
  const send = coalesced(() => attempt(next ?? (() => undefined)));

  controls.addEventListener("change", redraw);
  controls.addEventListener("mouseDown", () => {
    studio.controls.enabled = false;
    drag = { from: pivot.clone(), poses: new Map(selection.peek().map((name) => [name, poseOf(name)])), gesture: {} };
  });
  controls.addEventListener("objectChange", () => {
    if (!drag) return;
    const [{ poses, gesture }, dragged, label] = [drag, draggedPoses(drag), tool.peek().toLowerCase()];
    next = () => setPoses(label, poses, dragged, studio.controls.getDistance(), gesture);
    void send();
  });
  controls.addEventListener("mouseUp", () => {
    studio.controls.enabled = true;
    drag = undefined;
    void send().then(() => ((next = undefined), update()));
  });
  studio.renderer.domElement.addEventListener(
    "pointermove",
    ({ shiftKey }) =>
      Object.assign(
        controls,
        Object.fromEntries(Object.entries(SNAPS).map(([key, snap]) => [key, shiftKey ? snap : null])),
      ),
    { capture: true },
  );

  function update(): void {
    if (drag) return;
    const isShown = handleState.peek() === "shown";
    if (isShown && !next && pendingEdits.peek() === 0) place();
    if (!isShown && !controls.object) return;
    if (isShown) controls.attach(pivot).setMode(MODES[tool.peek()]);
    else controls.detach();
    redraw();
  }
  effect(() => {
    void [handleState.value, selection.value, details.value, revision.value, tool.value, pendingEdits.value];
    update();
  });
  return () => controls.axis !== null;
}
