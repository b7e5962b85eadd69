/** Keeps drawings of all of the open scene's objects. */
import * as three from "three";
import { type Change, type Channels, channelsOf, type Geometry, type Table } from "topple-client";
import type { Parameters } from "../model.js";
import { baseColor } from "../session/colors.js";
import { scene } from "../session/connection.js";
import { loaded, news, objects } from "../session/mirror.js";
import { primary } from "../session/selection.js";
import { view } from "../session/view.js";
import { drawCrowd, drawObject } from "./catalog.js";
import { crowdOf, FEWEST_FOR_CROWDS, gatherer } from "./crowds.js";
import { discard, type Drawing, isShown, OUT } from "./drawing.js";
import { Textures } from "./materials.js";
import { highestEnergy, painter } from "./paint.js";
import { Queue } from "./queue.js";
import { tints } from "./tints.js";

/** One object, or a crowd. */
interface Entry {
  /** What its members have in common, if it is a crowd. */
  crowd?: string;
  names: Set<string>;
  drawings: Drawing[];
  /** The objects that the drawings show, and their colours. */
  drawn: Parameters[];
  bases: three.Color[];
  gather?: (table: Table) => Channels;
  /** Replaced whenever its colours may have changed. */
  stamp: object;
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
/** What a body's drawing is not made from, since its frames tell where it is. */
const MOTION = new Set(["position", "rotation", "move", "initial_velocity", "initial_angular_velocity"]);
const isBody = ({ mode, shape }: Parameters) => mode !== undefined && shape?.type !== "plane";

export class World {
  readonly root = new three.Group();
  #entries = new Set<Entry>();
  #byName = new Map<string, Entry>();
  #byCrowd = new Map<string, Entry>();
  #alone?: string;
  #queue = new Queue();
  #replaced: Drawing[] = [];
  #energyScale = 0;
  #textures = new Textures();

  constructor(
    private readonly faceBudget: number,
    private readonly changed: () => void,
  ) {
    news.on("change", (change) => this.#apply(change));
    news.on("closed", () => this.#textures.clear());
    view.subscribe(() => this.#entries.forEach((entry) => void this.#build(entry)));
    primary.subscribe((name) => {
      const before = this.#alone;
      this.#alone = name;
      this.#rearrange([before, name].filter((each) => each !== undefined));
    });
    tints.subscribe(() => {
      for (const entry of this.#entries) entry.stamp = {};
      changed();
    });
  }

  /** Whether every object has its drawings. */
  get complete(): boolean {
    return loaded.peek() && ![...this.#entries].some(({ building }) => building);
  }

  update(table: Table): void {
    const [shown, tinted] = [view.peek(), tints.peek()];
    if (shown.coloring === "energy")
      this.#energyScale = Math.max(highestEnergy(table.channels), this.#energyScale * ENERGY_DECAY);
    for (const { crowd, drawings, drawn, bases, gather, stamp } of this.#entries) {
      if (drawings.length === 0) continue;
      const { name, type, enabled } = drawn[0];
      const channels = gather?.(table) ?? channelsOf(table, name) ?? {};
      const varied = !crowd && channels.status?.length !== 1 && (!!channels.rotation || type !== "soft");
      const own = tinted.get(name);
      const tintOf = crowd && tinted.size > 0 ? (element: number) => tinted.get(drawn[element].name) : () => own;
      const paint = painter({ bases, varied, tintOf, stamp }, shown, channels, this.#energyScale);
      const visible =
        !!crowd || (channels.status?.some((_, element) => isShown(channels, element)) ?? enabled !== false);
      for (const drawing of drawings) {
        drawing.root.visible = visible;
        if (visible) drawing.update(channels, paint, table);
      }
    }
  }

  /** Call after rendering. Freed any sooner, a drawing would take with it the shaders that its successor needs. */
  freeReplaced(): void {
    this.#replaced.splice(0).forEach(discard);
  }

  /** The box around the solid drawings of some objects, or of all. A member of a crowd counts by its origin. */
  bounds(table: Table, only?: readonly string[]): three.Box3 {
    const box = new three.Box3();
    const wanted = new Set(only?.map((name) => this.#byName.get(name)).filter((entry) => !entry?.crowd));
    for (const [entry, drawing] of this.#solids()) if (!only || wanted.has(entry)) box.expandByObject(drawing.root);
    for (const name of only ?? []) {
      const origin = channelsOf(table, name)?.position ?? objects.get(name)?.position;
      if (origin) box.expandByPoint(new three.Vector3().fromArray(origin));
    }
    return box;
  }

  /** The nearest element along a ray. What is see-through is picked only if nothing else is there. */
  pick(raycaster: three.Raycaster, only?: string): Pick | undefined {
    const solids = this.#solids().filter(([{ names }]) => only === undefined || names.has(only));
    const hits = solids.flatMap(([entry, drawing]) =>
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
    const onlyMoves = (change: Change["changed"][number]) =>
      isBody(objects.get(change.name) as Parameters) &&
      Object.keys(change).every((key) => key === "name" || MOTION.has(key));
    const [addedNames, changedNames] = [added, changed.filter((each) => !onlyMoves(each))].map((all) =>
      all.map(({ name }) => name),
    );
    for (const name of [...geometry, ...addedNames]) {
      const entry = this.#byName.get(name);
      if (entry?.geometry.of === name) Object.assign(entry, { geometry: {}, recipe: undefined });
    }
    this.#rearrange([...removed, ...addedNames, ...changedNames, ...geometry]);
  }

  /** The selected object stands alone, so that it has its overlays and can be framed. */
  #entryFor(parameters: Parameters): Entry {
    const present = this.#byName.get(parameters.name);
    const crowd = objects.size > FEWEST_FOR_CROWDS && parameters.name !== this.#alone ? crowdOf(parameters) : undefined;
    const found = crowd ? this.#byCrowd.get(crowd) : present?.crowd ? undefined : present;
    if (found) return found;
    const entry: Entry = {
      crowd,
      names: new Set(),
      drawings: [],
      drawn: [],
      bases: [],
      stamp: {},
      geometry: {},
      building: false,
      stale: false,
    };
    this.#entries.add(entry);
    if (crowd) this.#byCrowd.set(crowd, entry);
    return entry;
  }

  /** Brings the drawings of these objects up to date. */
  #rearrange(names: string[]): void {
    const touched = new Set<Entry>();
    for (const name of names) {
      const [parameters, before] = [objects.get(name), this.#byName.get(name)];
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
      [entry.bases, entry.stamp] = [[baseColor(first)], {}];
      if (entry.recipe === recipe) return;
      entry.recipe = recipe;
    }
    void this.#build(entry);
  }

  #members({ names }: Entry): Parameters[] {
    return [...names].flatMap((name) => objects.get(name) ?? []);
  }

  #replace(entry: Entry, drawings: Drawing[]): void {
    for (const { root } of entry.drawings) root.removeFromParent();
    this.#replaced.push(...entry.drawings);
    entry.drawings = drawings;
    for (const { root } of drawings) this.root.add(root);
  }

  /** The old drawings stay until the new ones are ready, and one entry has one request in flight at most. */
  async #build(entry: Entry): Promise<void> {
    const shown = scene.peek();
    const members = this.#members(entry);
    entry.stale = entry.building;
    if (entry.stale || !shown || members.length === 0) return;
    entry.building = true;
    const geometry = (kind: "render" | "collision" | "springs" = "render") => {
      const object = shown.object((entry.geometry.of ??= members[0].name));
      const ask = async () => {
        const found = await this.#queue.run(() => object.geometry(kind, false));
        await this.#textures.load(found, () => this.#queue.run(() => object.geometry(kind)));
        return found;
      };
      // The stream does not tell when springs between clones tear.
      return kind === "springs" ? ask() : (entry.geometry[kind] ??= ask());
    };
    const workshop = { view: view.peek(), geometry, faceBudget: this.faceBudget, textures: this.#textures };
    const drawing = entry.crowd ? drawCrowd(members, workshop) : drawObject(members[0], workshop);
    // The object may be gone by the time the daemon is asked; the change that says so is on its way.
    const drawings = await drawing.catch((error: unknown) => (this.#entries.has(entry) && console.warn(error), []));
    entry.building = false;
    if (!this.#entries.has(entry)) return drawings.forEach(discard);
    this.#replace(entry, drawings);
    entry.drawn = members;
    if (entry.crowd) [entry.bases, entry.gather, entry.stamp] = [members.map(baseColor), gatherer(members, OUT), {}];
    this.changed();
    if (entry.stale) await this.#build(entry);
  }
}
