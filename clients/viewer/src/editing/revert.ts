/** Takes one's own changes back, and leaves what anyone else has done since. */
import type { Arguments } from "topple-client";
import { equal, withMembers } from "../session/values.js";
import { carry } from "./carry.js";
import { type Changes, type Draft, rowOf, SETTINGS } from "./draft.js";
import { referencesOf, withReferences } from "./references.js";

/** The daemon writes these by itself. */
const essence = (object: Arguments) => withMembers(object, { name: undefined, seed_name: undefined, hold: undefined });

/** What others have built on stays. */
async function removeUnlessNamed(draft: Draft, names: Set<string>): Promise<string[]> {
  const stay: string[] = [];
  for (let count = Infinity; names.size > 0 && names.size < count;) {
    count = names.size;
    for (const dependent of await draft.dependentsOf(names))
      for (const name of referencesOf(draft.get(dependent) as Arguments)) if (names.delete(name)) stay.push(name);
  }
  for (const name of names) draft.set(name, undefined);
  return stay;
}

/** Changes the draft. Gives, in words, what had to stay as it is. */
export async function revert(draft: Draft, changes: Changes): Promise<string[]> {
  const versions = [...changes.values()].flatMap(({ before, after }) => [before ?? {}, after ?? {}]);
  await draft.load([...changes.keys(), ...versions.flatMap(referencesOf)]);
  const kept = new Set<string>();
  const [added, restored] = [new Set<string>(), [] as string[]];
  const presentName = (name: string) =>
    changes.get(name)?.after || !changes.has(name) ? draft.presentName(name) : name;
  for (const [old, change] of changes) {
    const name = presentName(old);
    const current = draft.get(name);
    const [before, after] = [change.before, change.after].map((each) => each && withReferences(each, presentName));
    if (!after && !current) {
      draft.restore(name, before, change.place);
      restored.push(name);
    } else if (!after && before && current && !equal(essence(current), essence(before))) {
      // The step stays in the list, or the object would be lost.
      throw new Error(`Another object is called ${name} now. Once that has another name, undo again.`);
    } else if (!after || !current) {
      if (before) kept.add(name);
    } else if (!before) {
      (equal(essence(current), essence(after)) ? added : kept).add(name);
    } else {
      const owner = name === SETTINGS ? "the scene" : name;
      const clash = (path: readonly string[], value: unknown) => (
        kept.add(`the ${path.join(" ").replaceAll("_", " ")} of ${owner}`),
        value
      );
      draft.set(name, carry(rowOf(name, current), current, after, before, clash) as Arguments);
    }
  }
  // What comes back may name what someone has removed meanwhile.
  for (const name of restored) {
    const object = draft.get(name) as Arguments;
    const gone = referencesOf(object).filter((other) => !draft.get(other));
    for (const other of gone) kept.add(other);
    if (gone.length > 0)
      draft.set(
        name,
        object.type === "joint"
          ? undefined
          : withReferences(object, (other) => (gone.includes(other) ? undefined : other)),
      );
  }
  return [...kept, ...(await removeUnlessNamed(draft, added))];
}
