/** What keys change, and whether a joint or the springs of clones have broken, are not in a stream. They are asked for as the scene runs. */
import { coalesced } from "../coalesced.js";
import type { Parameters } from "../model.js";
import { scene } from "./connection.js";
import { apply, moment, news, objects } from "./mirror.js";
import { equal } from "./values.js";

const LOOKS = ["color", "debug", "enabled", "mode", "broken", "springs"];
const MOST_OBJECTS = 100;

/** Fields and fluids stream nothing, so all that their keys change is a look. */
function looksOf({ type, keys }: Parameters): string[] {
  return type === "field" || type === "fluid" ? Object.keys(keys ?? {}).map((path) => path.split(".")[0]) : LOOKS;
}

function mayChange(object: Parameters): boolean {
  const { keys, break_force, break_torque, clones, tear_length } = object;
  if ((clones && tear_length) || break_force !== undefined || break_torque !== undefined) return true;
  return !!keys && Object.keys(keys).some((path) => looksOf(object).includes(path.split(".")[0]));
}

export function followLooks(): void {
  const watched = new Set<string>();
  const read = coalesced(async () => {
    const shown = scene.peek();
    if (!shown || watched.size === 0) return;
    const asked = [...watched].slice(0, MOST_OBJECTS).map((name) => shown.object(name).get());
    const reports = await Promise.all(asked).catch(() => []);
    if (shown !== scene.peek()) return;
    const changed = reports.flatMap(({ parameters, broken, springs }) => {
      const [now, known] = [
        { ...parameters, broken, springs } as unknown as Parameters,
        objects.get(String(parameters.name)),
      ];
      const differing = known ? looksOf(known).filter((key) => !equal(now[key], known[key])) : [];
      return differing.length > 0
        ? [{ name: now.name, ...Object.fromEntries(differing.map((key) => [key, now[key]])) }]
        : [];
    });
    if (changed.length === 0) return;
    const present = (name: string) => ({ ...objects.get(name), ...changed.find((each) => each.name === name) });
    apply({ step: 0, added: [], removed: [], geometry: [], jumped: false, changed }, present);
  });
  news.on("change", ({ added, changed, removed }) => {
    for (const name of removed) watched.delete(name);
    for (const { name } of added.concat(changed))
      if (mayChange(objects.get(name) as Parameters)) watched.add(name);
      else watched.delete(name);
  });
  moment.subscribe(() => void read());
}
