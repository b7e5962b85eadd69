/** The 3D view. It draws only when something has changed. */
import * as three from "three";
import { Interpolator, type State } from "topple-client";
import { isVector } from "../model.js";
import type { Session } from "../session.js";
import { showContacts } from "./contacts.js";
import { faceBudget } from "./detail.js";
import { followPointer } from "./pointer.js";
import { Studio } from "./studio.js";
import { World } from "./world.js";

function firstLook(session: Session, studio: Studio, world: World): void {
  const hints = [...session.objects.values()].map(({ user }) => user?.viewer?.camera);
  const hint = hints.find((camera) => isVector(camera?.position) && isVector(camera?.target));
  if (hint) studio.look(new three.Vector3(...hint.position), new three.Vector3(...hint.target));
  else studio.frame(world.bounds());
}

export function mountStage(session: Session, container: HTMLElement): void {
  let interpolator = new Interpolator();
  let newest: State | undefined;
  let scheduled = false;
  let framed = false;

  function draw(): void {
    scheduled = false;
    const state = interpolator.sample();
    if (state) world.update(state);
    if (state && !framed && world.complete && session.objects.size > 0) {
      framed = true;
      firstLook(session, studio, world);
    }
    studio.render();
    world.freeReplaced();
    if (state !== newest) redraw();
    // Tests and scripts/screenshot wait for this to know what the picture shows.
    container.dataset.step = state && world.complete ? String(state.step) : "";
    container.ariaBusy = String(scheduled || !world.complete);
  }

  function redraw(): void {
    if (!scheduled) requestAnimationFrame(draw);
    scheduled = true;
    container.ariaBusy = "true";
  }

  const studio = new Studio(container, redraw);
  const world = new World(session, faceBudget(studio.renderer), redraw);
  studio.scene.add(world.root);
  showContacts(session, studio, redraw);
  followPointer(session, studio, world);

  session.on("opened", () => (framed = false));
  session.on("cleared", () => ([interpolator, newest] = [new Interpolator(), undefined]));
  session.on("change", ({ jumped }) => jumped && interpolator.jump());
  session.on("frame", (frame) => {
    interpolator.push((newest = frame));
    redraw();
  });
  addEventListener("keydown", (event) => {
    if (event.key === "f" && !(event.target as Element).matches("input, select")) {
      studio.frame(world.bounds(session.selection));
    }
  });
}
