/** What keys change, and whether a joint has broken, are not in a stream. They are asked for as the scene runs. */
import type { Scene } from "topple-client";
import type { Parameters } from "./model.js";

const LOOKS = ["color", "debug", "enabled", "mode", "broken"];
const MOST_OBJECTS = 100;

const looksOf = (parameters: Parameters) => JSON.stringify(LOOKS.map((key) => parameters[key]));

function mayChange({ keys = {}, break_force, break_torque }: Parameters): boolean {
  return LOOKS.some((key) => key in keys) || break_force !== undefined || break_torque !== undefined;
}

/** The parameters, with `broken` among them, of the objects that no longer look as `objects` says. */
export async function changedLooks(scene: Scene, objects: Map<string, Parameters>): Promise<Parameters[]> {
  const watched = [...objects.values()].filter(mayChange).slice(0, MOST_OBJECTS);
  const reports = await Promise.all(watched.map(({ name }) => scene.object(name).get())).catch(() => []);
  return reports
    .map(({ parameters, broken }) => ({ ...parameters, broken }) as unknown as Parameters)
    .filter((now) => looksOf(now) !== looksOf(objects.get(now.name) ?? now));
}
