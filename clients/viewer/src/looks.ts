/** What keys change, and whether a joint or the springs of clones have broken, are not in a stream. They are asked for as the scene runs. */
import type { Scene } from "topple-client";
import type { Parameters } from "./model.js";

const LOOKS = ["color", "debug", "enabled", "mode", "broken", "springs"];
const MOST_OBJECTS = 100;

const looksOf = (parameters: Parameters) => JSON.stringify(LOOKS.map((key) => parameters[key]));

function mayChange({ keys = {}, break_force, break_torque, clones, tear_length }: Parameters): boolean {
  if (clones && tear_length) return true;
  return LOOKS.some((key) => key in keys) || break_force !== undefined || break_torque !== undefined;
}

/** The parameters, with `broken` and `springs` among them, of the objects that no longer look as `objects` says. */
export async function changedLooks(scene: Scene, objects: Map<string, Parameters>): Promise<Parameters[]> {
  const watched = [...objects.values()].filter(mayChange).slice(0, MOST_OBJECTS);
  const reports = await Promise.all(watched.map(({ name }) => scene.object(name).get())).catch(() => []);
  return reports
    .map(({ parameters, broken, springs }) => ({ ...parameters, broken, springs }) as unknown as Parameters)
    .filter((now) => looksOf(now) !== looksOf(objects.get(now.name) ?? now));
}
