/** A few objects as the document has them now, to be changed and sent back as one batch. */
import type { Arguments, Edit, Scene } from "topple-client";
import type { Row } from "../model.js";
import { description } from "../session/connection.js";
import { news, objects } from "../session/mirror.js";
import { groupOf, rowsOf } from "../session/rows.js";
import { readExcerpt } from "../session/selection.js";
import { equal, membersIn } from "../session/values.js";
import { patchOf } from "./patch.js";
import { referencesOf } from "./references.js";

/** Stands for the scene's settings among the names of objects. */
export const SETTINGS = "";
/** The stream may not yet have told of so many of the objects that this page has changed last. */
const RECENT_NAMES = 50;
const LAST_PLACE = 2 ** 31 - 1;

/** By name. An object that was added has no `before`, and one that was removed no `after`. `place` is where it stood. */
export type Changes = Map<string, { before?: Arguments; after?: Arguments; place?: number }>;

const newNames = new Map<string, string>();
let recent: string[] = [];

export const noteRename = (from: string, to: string) => void newNames.set(from, to);
news.on("renamed", noteRename);
news.on("closed", () => newNames.clear());

/** A name, and those that its object was given later. */
function namesAfter(name: string): string[] {
  const names = [name];
  for (let next; (next = newNames.get(names[names.length - 1])) !== undefined && !names.includes(next);)
    names.push(next);
  return names;
}

export function rowOf(name: string, object: Arguments): Row {
  return groupOf(name === SETTINGS ? description.peek().settings : rowsOf(description.peek(), object));
}

export class Draft {
  /** Calls that come before those for the objects. */
  readonly calls: Edit[] = [];
  meshes: string[] = [];
  /** Whether the edit makes sense only from the start of the shot. */
  needsRerun = false;
  #restores = false;
  #read = new Map<string, Arguments | undefined>();
  #places = new Map<string, number>();
  #changed = new Map<string, Arguments | undefined>();

  constructor(readonly scene: Scene) {}

  /** Reads those that it has not read yet. */
  async load(names: readonly string[]): Promise<void> {
    const wanted = [...new Set(names.flatMap(namesAfter))].filter((name) => !this.#read.has(name));
    if (wanted.length === 0) return;
    const excerpt = await readExcerpt(
      this.scene,
      wanted.filter((name) => name !== SETTINGS),
    );
    for (const name of wanted) this.#read.set(name, name === SETTINGS ? excerpt.settings : undefined);
    excerpt.objects.forEach((object, i) => {
      this.#read.set(object.name, object);
      this.#places.set(object.name, excerpt.places[i]);
    });
    this.meshes = excerpt.meshes;
  }

  /** What an object that was loaded under this name is called now. */
  presentName = (name: string): string => namesAfter(name).find((each) => this.#read.get(each)) ?? name;

  get(name: string): Arguments | undefined {
    return this.#changed.has(name) ? this.#changed.get(name) : this.#read.get(name);
  }

  /** The present names and the parameters of objects that must be there. */
  async require(names: readonly string[]): Promise<[string, Arguments][]> {
    await this.load(names);
    return names.map(this.presentName).map((name) => {
      const object = this.get(name);
      if (object) return [name, object];
      throw new Error(
        `${name} ${objects.has(name) ? "was made by a rule, so it cannot be edited" : "is no longer there"}.`,
      );
    });
  }

  set(name: string, object: Arguments | undefined): void {
    this.#changed.set(name, object);
  }

  /** Brings back an object that was removed from that place in the list. */
  restore(name: string, object: Arguments | undefined, place: number | undefined): void {
    this.set(name, object);
    if (place !== undefined) this.#places.set(name, place);
    this.needsRerun = this.#restores = true;
  }

  /** The objects that name any of these. */
  async dependentsOf(names: ReadonlySet<string>): Promise<string[]> {
    const namesOne = (object?: Arguments) => !!object && referencesOf(object).some((name) => names.has(name));
    const candidates = [...new Set([...[...objects.values()].filter(namesOne).map(({ name }) => name), ...recent])];
    await this.load(candidates);
    return candidates.filter((name) => !names.has(name) && namesOne(this.get(name)));
  }

  /** Names that no object has, from these stems. */
  async freeNames(stems: readonly string[]): Promise<string[]> {
    const numbers = new Map<string, number>();
    const taken = new Set<string>();
    const names = stems.map((stem) => {
      let name = stem;
      while (objects.has(name) || this.get(name) || taken.has(name)) {
        numbers.set(stem, (numbers.get(stem) ?? 1) + 1);
        name = `${stem} ${numbers.get(stem)}`;
      }
      taken.add(name);
      return name;
    });
    await this.load(names);
    return names.some((name) => this.get(name)) ? this.freeNames(stems) : names;
  }

  changes(): Changes {
    const all = [...this.#changed].map(
      ([name, after]) => [name, { before: this.#read.get(name), after, place: this.#places.get(name) }] as const,
    );
    return new Map(all.filter(([, { before, after }]) => !equal(before, after)));
  }

  /** Sends only what differs. The batch is kept, so that no scrubbing can lose it. */
  async send(): Promise<string[]> {
    const changes = this.changes();
    const [sets, joints, removals, added]: [Edit[], Edit[], Edit[], Arguments[]] = [[], [], [], []];
    for (const [name, { before, after }] of changes) {
      if (!after)
        (before?.type === "joint" ? joints : removals).push({ method: "object.remove", arguments: { object: name } });
      else if (!before) added.push(after);
      else if (name === SETTINGS) {
        const differing = membersIn(before, after).filter((key) => !equal(before[key], after[key]));
        sets.push({
          method: "scene.set",
          arguments: { settings: Object.fromEntries(differing.map((key) => [key, after[key] ?? null])) },
        });
      } else
        sets.push({
          method: "object.set",
          arguments: { object: name, parameters: patchOf(rowOf(name, before), before, after) },
        });
    }
    const places = this.#restores ? added.map(({ name }) => this.#places.get(String(name)) ?? LAST_PLACE) : undefined;
    const additions = added.length > 0 ? [{ method: "object.add", arguments: { objects: added, places } }] : [];
    const calls = this.calls.concat(sets, joints, removals, additions);
    if (calls.length === 0) return [];
    const { warnings = [] } = await this.scene.call("scene.batch", { calls, keep: true });
    recent = recent.concat([...changes.keys()].filter((name) => name !== SETTINGS)).slice(-RECENT_NAMES);
    return warnings;
  }
}
