/** Keeps drawings of all of the open scene's objects. */
import * as three from "three";
import type { Change, Geometry, State } from "topple-client";
import type { Parameters } from "../model.js";
import { Queue } from "../reading.js";
import type { Session } from "../session.js";
import { drawCrowd, drawObject } from "./catalog.js";
import { crowdOf, FEWEST_FOR_CROWDS, gather } from "./crowds.js";
import { discard, type Drawing, isShown, OUT } from "./drawing.js";
import { Textures } from "./materials.js";
import { baseColor, highestEnergy, painter } from "./paint.js";

/** One object, or a crowd. */
interface Entry {
  /** What its members have in common, if it is a crowd. */
  crowd?: string;
  names: Set<string>;
  drawings: Drawing[];
  /** The objects that the drawings show, and their colours. */
  drawn: Parameters[];
  bases: three.Color[];
  /** `of` is the object that was asked. */
  geometry: { of?: string; render?: Promise<Geometry>; collision?: Promise<Geometry> };
  /** The parameters that a lone object's drawings were made from, but for the colour. */
  recipe?: string;
  building: boolean;
  /** Changed again while it was being built. */
  stale: boolean;
}

export interface Pick {
  name: string;
  element: number;
  point: three.Vector3;
}

/** How fast the top of the energy scale sinks, for each frame drawn. */
const ENERGY_DECAY = 0.99;

export class World {
  readonly root = new three.Group();
  #entries = new Set<Entry>();
  #byName = new Map<string, Entry>();
  #byCrowd = new Map<string, Entry>();
  #selection: string[] = [];
  #queue = new Queue();
  #replaced: Drawing[] = [];
  #energyScale = 0;
  #textures = new Textures();

  constructor(
    private readonly session: Session,
    private readonly faceBudget: number,
    private readonly changed: () => void,
  ) {
    session.on("change", (change) => this.#apply(change));
    session.on("cleared", () => this.#rearrange([...this.#byName.keys()]));
    session.on("opened", () => this.#textures.clear());
    session.on("view", () => this.#entries.forEach((entry) => void this.#build(entry)));
    session.on("selected", () => {
      const before = this.#selection;
      this.#selection = session.selection === undefined ? [] : [session.selection];
      this.#rearrange([...before, ...this.#selection]);
    });
  }

  /** Whether every object has its drawings. */
  get complete(): boolean {
    return !this.session.loading && ![...this.#entries].some(({ building }) => building);
  }

  update(state: State): void {
    const { view, selection } = this.session;
    if (view.coloring === "energy")
      this.#energyScale = Math.max(highestEnergy(state), this.#energyScale * ENERGY_DECAY);
    for (const { crowd, drawings, drawn, bases } of this.#entries) {
      if (drawings.length === 0) continue;
      const { name, type, enabled } = drawn[0];
      const channels = crowd ? gather(drawn, state, OUT) : (state.objects[name] ?? {});
      const varied = !crowd && channels.status?.length !== 1 && (!!channels.rotation || type !== "soft");
      const paint = painter(
        { bases, varied, selected: !crowd && name === selection },
        view,
        channels,
        this.#energyScale,
      );
      const visible =
        !!crowd || (channels.status?.some((_, element) => isShown(channels, element)) ?? enabled !== false);
      for (const drawing of drawings) {
        drawing.root.visible = visible;
        if (visible) drawing.update(channels, paint, state);
      }
    }
  }

  /** Call after rendering. Freed any sooner, a drawing would take with it the shaders that its successor needs. */
  freeReplaced(): void {
    this.#replaced.splice(0).forEach(discard);
  }

  /** The box around the solid drawings of one object, or of all. */
  bounds(only?: string): three.Box3 {
    const box = new three.Box3();
    for (const [{ names }, drawing] of this.#solids())
      if (only === undefined || names.has(only)) box.expandByObject(drawing.root);
    return box;
  }

  /** The nearest element along a ray. What is see-through is picked only if nothing else is there. */
  pick(raycaster: three.Raycaster): Pick | undefined {
    const hits = this.#solids().flatMap(([entry, drawing]) =>
      raycaster
        .intersectObject(drawing.root)
        .slice(0, 1)
        .map((hit) => ({ entry, drawing, hit })),
    );
    const clear = (hit: three.Intersection) =>
      Number((hit.object as three.Mesh<never, three.Material>).material.transparent);
    const [first] = hits.sort((a, b) => clear(a.hit) - clear(b.hit) || a.hit.distance - b.hit.distance);
    if (!first) return undefined;
    const { entry, drawing, hit } = first;
    const element = drawing.elementAt?.(hit) ?? 0;
    return { name: entry.drawn[entry.crowd ? element : 0].name, element: entry.crowd ? 0 : element, point: hit.point };
  }

  #solids(): [Entry, Drawing][] {
    return [...this.#entries].flatMap((entry) =>
      entry.drawings
        .filter(({ root, elementAt }) => elementAt && root.visible)
        .map((drawing): [Entry, Drawing] => [entry, drawing]),
    );
  }

  #apply({ added, removed, changed, geometry }: Change): void {
    const [addedNames, changedNames] = [added, changed].map((objects) => objects.map(({ name }) => name));
    for (const name of [...geometry, ...addedNames]) {
      const entry = this.#byName.get(name);
      if (entry?.geometry.of === name) Object.assign(entry, { geometry: {}, recipe: undefined });
    }
    this.#rearrange([...removed, ...addedNames, ...changedNames, ...geometry]);
  }

  /** The selected object stands alone, so that it has its overlays and can be framed. */
  #entryFor(parameters: Parameters): Entry {
    const { objects, selection } = this.session;
    const present = this.#byName.get(parameters.name);
    const crowd = objects.size > FEWEST_FOR_CROWDS && parameters.name !== selection ? crowdOf(parameters) : undefined;
    const found = crowd ? this.#byCrowd.get(crowd) : present?.crowd ? undefined : present;
    if (found) return found;
    const entry: Entry = {
      crowd,
      names: new Set(),
      drawings: [],
      drawn: [],
      bases: [],
      geometry: {},
      building: false,
      stale: false,
    };
    this.#entries.add(entry);
    if (crowd) this.#byCrowd.set(crowd, entry);
    return entry;
  }

  /** Brings the drawings of these objects up to date with the session. */
  #rearrange(names: string[]): void {
    const touched = new Set<Entry>();
    for (const name of names) {
      const [parameters, before] = [this.session.objects.get(name), this.#byName.get(name)];
      const entry = parameters && this.#entryFor(parameters);
      if (before && before !== entry) {
        touched.add(before);
        before.names.delete(name);
        this.#byName.delete(name);
        if (before.geometry.of === name) before.geometry = {};
      }
      if (!entry) continue;
      touched.add(entry);
      entry.names.add(name);
      this.#byName.set(name, entry);
    }
    touched.forEach((entry) => this.#refresh(entry));
    this.changed();
  }

  #refresh(entry: Entry): void {
    const [first] = this.#members(entry);
    if (!first) {
      this.#replace(entry, []);
      this.#entries.delete(entry);
      if (entry.crowd) this.#byCrowd.delete(entry.crowd);
      return;
    }
    if (!entry.crowd) {
      const recipe = JSON.stringify(first, (key, value) => (key === "color" ? true : value));
      entry.bases = [baseColor(first)];
      if (entry.recipe === recipe) return;
      entry.recipe = recipe;
    }
    void this.#build(entry);
  }

  #members({ names }: Entry): Parameters[] {
    return [...names].flatMap((name) => this.session.objects.get(name) ?? []);
  }

  #replace(entry: Entry, drawings: Drawing[]): void {
    for (const { root } of entry.drawings) root.removeFromParent();
    this.#replaced.push(...entry.drawings);
    entry.drawings = drawings;
    for (const { root } of drawings) this.root.add(root);
  }

  /** The old drawings stay until the new ones are ready, and one entry has one request in flight at most. */
  async #build(entry: Entry): Promise<void> {
    const { scene, view } = this.session;
    const members = this.#members(entry);
    entry.stale = entry.building;
    if (entry.stale || !scene || members.length === 0) return;
    entry.building = true;
    const geometry = (kind: "render" | "collision" | "springs" = "render") => {
      const object = scene.object((entry.geometry.of ??= members[0].name));
      const ask = async () => {
        const found = await this.#queue.run(() => object.geometry(kind, false));
        await this.#textures.load(found, () => this.#queue.run(() => object.geometry(kind)));
        return found;
      };
      // The stream does not tell when springs between clones tear.
      return kind === "springs" ? ask() : (entry.geometry[kind] ??= ask());
    };
    const workshop = { view, geometry, faceBudget: this.faceBudget, textures: this.#textures };
    const drawing = entry.crowd ? drawCrowd(members, workshop) : drawObject(members[0], workshop);
    // The object may be gone by the time the daemon is asked; the change that says so is on its way.
    const drawings = await drawing.catch((error: unknown) => (this.#entries.has(entry) && console.warn(error), []));
    entry.building = false;
    if (!this.#entries.has(entry)) return drawings.forEach(discard);
    this.#replace(entry, drawings);
    entry.drawn = members;
    if (entry.crowd) entry.bases = members.map(baseColor);
    this.changed();
    if (entry.stale) await this.#build(entry);
  }
}
