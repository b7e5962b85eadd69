/** Playing, stepping and seeking the scene that is shown, and going off on a private copy of it. */
import { computed, signal } from "@preact/signals";
import { type Scene, ToppleError } from "topple-client";
import { coalesced } from "../coalesced.js";
import { announce, notice, withdraw } from "../notices.js";
import { reword } from "../wording.js";
import { copy, copyName, isWriter, mayCopy, openScene, poll, sceneName, shared, summary } from "./connection.js";
import { loaded, news, step } from "./mirror.js";
import { finishEdits } from "./queue.js";

const speedKey = () => `topple-speed ${sceneName.peek()}`;

export const playing = computed(() => !!summary.value?.playing);
export const mayControl = computed(() => loaded.value && (isWriter.value || !!copy.value));
/** The daemon holds a speed only while the scene plays, so the page remembers the last one. */
export const speed = signal(1);
/** The furthest step that the scene has been seen at. */
export const furthest = signal(0);
/** Rises when a seek has simulated the shot anew. */
export const reruns = signal(0);

/** What was typed before a command comes before it. */
export async function command<Result>(action: (scene: Scene) => Promise<Result>): Promise<Result> {
  await finishEdits();
  return action(openScene()).finally(poll);
}

let toggling: Promise<unknown> = Promise.resolve();

/** Each press waits for the last, so that two quick ones play and pause. */
export function togglePlaying(): Promise<unknown> {
  const toggle = () => command((scene) => (playing.peek() ? scene.pause() : scene.play(speed.peek())));
  return (toggling = toggling.then(toggle, toggle));
}

export const stepOnce = () => command((scene) => scene.step());
export const startAnew = (scene: Scene) => scene.reset().finally(() => (furthest.value = 0));

export async function chooseSpeed(chosen: number): Promise<void> {
  if (playing.peek()) await command((scene) => scene.play(chosen));
  speed.value = chosen;
  sessionStorage.setItem(speedKey(), String(chosen));
}

export async function goPrivate(): Promise<void> {
  await finishEdits();
  const original = shared.peek();
  if (!original || copy.peek()) return;
  const made = await original.fork(copyName(), { transient: true, past: true });
  await poll();
  if (original === shared.peek() && !copy.peek()) copy.value = made;
  else await made.delete();
}

export async function rejoin(): Promise<void> {
  const own = copy.peek();
  copy.value = undefined;
  await own?.delete();
}

/** A seek that takes longer says so, and gives way to one that goes less far. */
const SLOW_SEEK_MILLISECONDS = 400;

type SeekResult = Awaited<ReturnType<Scene["seek"]>>;

let wanted = 0;
/** How often the user has asked to go somewhere. */
let askings = 0;
let warnings: string[] = [];

/** Gives nothing if it was given up. */
async function seekIn(scene: Scene, to: number, givesWay: () => boolean): Promise<SeekResult | undefined> {
  const seeking = scene.call<SeekResult>("scene.seek", { step: to }, Infinity);
  let announced: Promise<unknown> | undefined;
  const timer = setInterval(() => {
    if (givesWay()) void scene.cancel().catch(() => undefined);
    else announced ??= announce(`Simulating up to step ${to}…`, seeking).catch(() => undefined);
  }, SLOW_SEEK_MILLISECONDS);
  try {
    const result = await seeking;
    if (result.started_over) reruns.value++;
    return result;
  } catch (error) {
    if (!(givesWay() && error instanceof ToppleError && error.code === "cancelled")) throw error;
  } finally {
    clearInterval(timer);
  }
}

/** Within the turn of an edit: shows a paused shot as if that had been there from the start. Gives whether it could. */
export async function rerun(scene: Scene): Promise<boolean> {
  const asked = askings;
  await poll();
  const present = summary.peek();
  if (!present || present.playing) return false;
  if (present.step === 0) return scene.reset().then(() => true);
  // The history may not allow it.
  const result = await seekIn(scene, present.step, () => askings !== asked).catch(() => undefined);
  for (const warning of result?.warnings ?? []) notice(reword(warning));
  return !!result?.started_over;
}

export function reset(): Promise<unknown> {
  wanted = 0;
  askings++;
  withdraw(({ text }) => text.includes("press Reset"));
  return command(startAnew);
}

const seekWanted = coalesced(async () => {
  // One who may only watch scrubs a copy.
  if (!mayControl.peek() && mayCopy.peek()) await goPrivate();
  const result = await command((scene) => {
    const to = wanted;
    return seekIn(scene, to, () => wanted < to);
  });
  if (result?.started_over && result.step > 0) notice("Your edits now hold from the start, as they do in a bake.");
  warnings = result?.warnings ?? [];
});

/** One seek is in flight at a time, and the next goes to wherever was last asked for. */
export async function seek(to: number): Promise<{ warnings: string[] }> {
  wanted = to;
  askings++;
  await seekWanted();
  return { warnings };
}

export function followPlayback(): void {
  sceneName.subscribe(() => (speed.value = Number(sessionStorage.getItem(speedKey())) || 1));
  summary.subscribe((present) => {
    if (!present?.playing || present.speed === speed.peek()) return;
    speed.value = present.speed;
    sessionStorage.setItem(speedKey(), String(present.speed));
  });
  step.subscribe((present) => present > furthest.peek() && (furthest.value = present));
  news.on("closed", () => (furthest.value = 0));
}
