/** Bakes a range of the scene, and saves it as a file. */
import type { Scene } from "topple-client";
import { notice } from "../notices.js";
import { copyName, openScene, sceneName } from "../session/connection.js";
import { stepRate } from "../session/mirror.js";
import { finishEdits } from "../session/queue.js";
import { brokenRules } from "../session/rules.js";
import { download } from "./scenes.js";

export const FORMATS = {
  glb: "GLB: glTF, for most 3D programs",
  usdz: "USDZ: USD with its images",
  usda: "USDA: USD as text",
  pc2: "PC2: a point cache",
  csv: "CSV: a table of poses",
};

export interface BakeOptions {
  format: keyof typeof FORMATS;
  start: number;
  end: number;
  fps: number;
  objects?: string[];
  replay: boolean;
}

/** It runs on a copy, so that nobody's pause or bake ends it. `progress` gets the share that is done. */
export async function bake(options: BakeOptions, progress: (share: number) => void, stop: AbortSignal) {
  const { format, replay, ...range } = options;
  await finishEdits();
  const name = sceneName.peek();
  const steps = Math.ceil(range.end * stepRate.peek() - 1e-6);
  const copy: Scene = await openScene().fork(copyName(), { transient: true, past: replay });
  const discard = () => void copy.delete().catch(() => undefined);
  stop.addEventListener("abort", discard);
  try {
    if (stop.aborted) return undefined;
    const { warnings = [] } = await copy.bake(steps, { replay, progress: ({ step }) => progress(step / steps) });
    download(`${name}.${format}`, await copy.export(format, range, (warning) => warnings.push(warning)));
    const [start, end] = [range.start, range.end].map((time) => Number(time.toFixed(3)));
    notice(`Baked ${start} to ${end} s. ${name}.${format} is among your downloads.`);
    for (const [rule, words] of brokenRules.peek())
      notice(`${rule}: ${words}`, { error: true, holds: () => brokenRules.value.has(rule) });
    return { warnings };
  } catch (error) {
    if (!stop.aborted) throw error;
  } finally {
    discard();
  }
}
