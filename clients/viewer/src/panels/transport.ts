/** The bottom bar: play, step, reset, the timeline, the bake, and what the scene costs. */
import type { Scene } from "topple-client";
import { byId, element, select } from "../dom.js";
import { attempt, button } from "../notices.js";
import type { Session } from "../session.js";
import { writing } from "./connection.js";

const SHORTEST_TIMELINE = 600;
const SPEEDS = ["0.1×", "0.25×", "1×", "2×"];

/** The timeline reaches as far as the scene has been seen to go. */
function timeline(session: Session): HTMLInputElement {
  const slider = element("input", { id: "timeline", type: "range", ariaLabel: "Step", value: "0" });
  let held = false;
  let seeking = false;
  // One seek is in flight at a time, and the next goes to wherever the slider is by then.
  slider.oninput = async () => {
    if (seeking) return;
    seeking = true;
    for (let sought = NaN; sought !== slider.valueAsNumber;) {
      sought = slider.valueAsNumber;
      if (!(await attempt(() => session.scene?.seek(sought)))) break;
    }
    seeking = false;
  };
  slider.onpointerdown = () => (held = true);
  addEventListener("pointerup", () => (held = false));
  session.on("opened", () => (slider.max = String(SHORTEST_TIMELINE)));
  session.on("frame", ({ step }) => {
    if (held || seeking) return;
    slider.max = String(Math.max(Number(slider.max), step));
    slider.value = String(step);
  });
  return slider;
}

function download(name: string, data: Uint8Array<ArrayBuffer>): void {
  const href = URL.createObjectURL(new Blob([data]));
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** The bake has its own connection, so that the page's other calls do not wait for it. */
function bakeButton(session: Session, steps: () => number): HTMLButtonElement {
  const label = "Download bake";
  const bake = async (scene: Scene) => {
    made.disabled = true;
    const progress = ({ step }: { step: number }) => (made.textContent = `Baking ${step} steps…`);
    const result = await scene.bake(steps(), { progress });
    download(`${scene.name}.glb`, await scene.export("glb"));
    return result;
  };
  const finish = () => Object.assign(made, { disabled: false, textContent: label });
  const action = () => session.scene && session.withScene(session.scene.name, bake).finally(finish);
  const made = button(label, action, { title: "Bake the whole timeline, and save it as an animated GLB" });
  return made;
}

function figures(session: Session): HTMLElement {
  const text = element("span", { id: "figures" });
  let last: { seconds: number; step: number; bytes: number; at: number } | undefined;
  let stepTime = "";
  session.on("opened", () => ([last, stepTime] = [undefined, ""]));
  session.on("polled", async () => {
    const scene = session.scene;
    const step = session.scenes.find(({ name }) => name === scene?.name)?.step;
    const stats = step === undefined ? undefined : await scene?.stats().catch(() => undefined);
    if (!scene || !stats || step === undefined) return;
    const now = { seconds: stats.step_seconds, step, bytes: scene.client.bytesReceived, at: performance.now() };
    if (last && step > last.step && now.seconds > last.seconds) {
      stepTime = `${((1000 * (now.seconds - last.seconds)) / (step - last.step)).toFixed(2)} ms a step · `;
    }
    const kilobytes = last ? (now.bytes - last.bytes) / Math.max(now.at - last.at, 1) : 0;
    text.textContent = `${stats.awake} awake · ${stepTime}${kilobytes.toFixed(0)} kB/s`;
    last = now;
  });
  return text;
}

export function mountTransport(session: Session): void {
  const command = (action: (scene: Scene) => Promise<unknown>) => () =>
    session.scene && action(session.scene).finally(() => session.poll());
  const start = (scene: Scene) => scene.play(parseFloat(speed.value));
  const speed = select(SPEEDS, "1×", () => session.playing && void attempt(command(start)));
  speed.ariaLabel = "Speed";
  const toggle = command((scene) => (session.playing ? scene.pause() : start(scene)));
  const play = button("Play", toggle, { id: "play", title: "Space" });
  const step = button(
    "Step",
    command((scene) => scene.step()),
    { id: "step" },
  );
  const reset = button(
    "Reset",
    command((scene) => scene.reset()),
    { id: "reset" },
  );
  const slider = timeline(session);
  const clock = element("span", { id: "clock" });
  const bake = bakeButton(session, () => Number(slider.max));
  const controls = writing(session, play, step, reset, speed, slider, clock, bake);
  byId("transport").append(controls, figures(session));
  for (const event of ["connection", "polled"] as const)
    session.on(event, () => (controls.disabled = !session.writable || !session.streaming));

  session.on("polled", () => (play.textContent = session.playing ? "Pause" : "Play"));
  session.on("frame", (frame) => (clock.textContent = `${frame.time.toFixed(2)} s · step ${frame.step}`));
  addEventListener("keydown", (event) => {
    if (event.key === " " && event.target === document.body) play.click();
  });
}
