/** Keeps a drawing of each of the open scene's objects. */
import * as three from "three";
import type { Change, Geometry, State } from "topple-client";
import type { Parameters } from "../model.js";
import type { Session } from "../session.js";
import { drawObject } from "./catalog.js";
import { discard, type Drawing, isShown } from "./drawing.js";
import { baseColor, highestEnergy, painter } from "./paint.js";

interface Entry {
  drawings: Drawing[];
  geometry: { render?: Promise<Geometry>; collision?: Promise<Geometry> };
  /** The parameters that the drawings were made from, but for the colour. */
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
  #entries = new Map<string, Entry>();
  #replaced: Drawing[] = [];
  #energyScale = 0;

  constructor(
    private readonly session: Session,
    private readonly faceBudget: number,
    private readonly changed: () => void,
  ) {
    session.on("change", (change) => this.#apply(change));
    session.on("cleared", () => [...this.#entries.keys()].forEach((name) => this.#remove(name)));
    session.on("view", () => [...this.#entries.keys()].forEach((name) => void this.#build(name)));
    session.on("selected", changed);
  }

  /** Whether every object has its drawings. */
  get complete(): boolean {
    return !this.session.loading && ![...this.#entries.values()].some(({ building }) => building);
  }

  update(state: State): void {
    const { view, selection } = this.session;
    if (view.coloring === "energy")
      this.#energyScale = Math.max(highestEnergy(state), this.#energyScale * ENERGY_DECAY);
    for (const [name, { drawings }] of this.#entries) {
      const parameters = this.session.objects.get(name) as Parameters;
      const base = baseColor(name, parameters);
      const channels = state.objects[name] ?? {};
      const varied = channels.status?.length !== 1 && (!!channels.rotation || parameters.type !== "soft");
      const paint = painter({ base, varied, selected: name === selection }, view, channels, this.#energyScale);
      const visible = channels.status?.some((_, element) => isShown(channels, element)) ?? parameters.enabled !== false;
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
    for (const [name, drawing] of this.#solids()) if (name === (only ?? name)) box.expandByObject(drawing.root);
    return box;
  }

  /** The nearest element along a ray. What is see-through is picked only if nothing else is there. */
  pick(raycaster: three.Raycaster): Pick | undefined {
    const hits = this.#solids().flatMap(([name, drawing]) =>
      raycaster
        .intersectObject(drawing.root)
        .slice(0, 1)
        .map((hit) => ({ name, drawing, hit })),
    );
    const clear = (hit: three.Intersection) =>
      Number((hit.object as three.Mesh<never, three.Material>).material.transparent);
    const [first] = hits.sort((a, b) => clear(a.hit) - clear(b.hit) || a.hit.distance - b.hit.distance);
    return first && { name: first.name, element: first.drawing.elementAt?.(first.hit) ?? 0, point: first.hit.point };
  }

  #solids(): [string, Drawing][] {
    return [...this.#entries].flatMap(([name, { drawings }]) =>
      drawings
        .filter(({ root, elementAt }) => elementAt && root.visible)
        .map((drawing): [string, Drawing] => [name, drawing]),
    );
  }

  #apply({ added, removed, changed, geometry }: Change): void {
    for (const name of removed) this.#remove(name);
    for (const { name } of added) {
      this.#remove(name);
      this.#entries.set(name, { drawings: [], geometry: {}, building: false, stale: false });
    }
    for (const name of geometry) Object.assign(this.#entries.get(name) ?? {}, { geometry: {}, recipe: undefined });
    for (const name of new Set([...geometry, ...[...added, ...changed].map(({ name }) => name)])) {
      const entry = this.#entries.get(name);
      const recipe = JSON.stringify(this.session.objects.get(name), (key, value) => (key === "color" ? true : value));
      if (!entry || entry.recipe === recipe) continue;
      entry.recipe = recipe;
      void this.#build(name);
    }
    this.changed();
  }

  #remove(name: string): void {
    this.#entries.get(name)?.drawings.forEach(discard);
    this.#entries.delete(name);
    this.changed();
  }

  /** The old drawings stay until the new ones are ready, and one object has one request in flight at most. */
  async #build(name: string): Promise<void> {
    const { scene, objects, view } = this.session;
    const [entry, parameters] = [this.#entries.get(name), objects.get(name)];
    if (!entry || !parameters || !scene) return;
    entry.stale = entry.building;
    if (entry.stale) return;
    entry.building = true;
    const geometry = (kind: "render" | "collision" = "render") =>
      (entry.geometry[kind] ??= scene.object(name).geometry(kind));
    // The object may be gone by the time the daemon is asked; the change that says so is on its way.
    const drawings = await drawObject(parameters, view, geometry, this.faceBudget).catch(
      (error: unknown) => (console.warn(error), []),
    );
    entry.building = false;
    if (entry !== this.#entries.get(name)) return drawings.forEach(discard);
    for (const { root } of entry.drawings) root.removeFromParent();
    this.#replaced.push(...entry.drawings);
    entry.drawings = drawings;
    for (const { root } of drawings) this.root.add(root);
    this.changed();
    if (entry.stale) await this.#build(name);
  }
}
