/** The open scene's objects and frames, as its stream tells them. */
import { batch, computed, effect, signal, untracked } from "@preact/signals";
import {
  type Change,
  type Channels,
  Emitter,
  type Scene,
  type SceneEvent,
  type Stream,
  type Table,
} from "topple-client";
import type { Arguments } from "topple-client";
import { coalesced } from "../coalesced.js";
import type { Parameters, Rows } from "../model.js";
import {
  client,
  connected,
  copy,
  description,
  isListStale,
  isWriter,
  scene,
  sceneName,
  summary,
} from "./connection.js";
import { rowsOf } from "./rows.js";
import { view } from "./view.js";

const FRAMES_A_SECOND = 60;
/** In metres. The default of a millimetre makes the shading of small soft bodies shimmer. */
const PRECISION = 0.0001;
/** Enough for a distant daemon, and few enough that a slow page skips frames instead of lagging. */
const FRAMES_IN_FLIGHT = 8;

export interface Moment {
  step: number;
  time: number;
  table: Table;
}

class News extends Emitter<{
  /** Another scene, or none, is open. */
  closed: [];
  /** `changed` has only the parameters that differ. */
  change: [change: Change];
  renamed: [from: string, to: string];
  events: [events: SceneEvent[]];
}> {
  override emit = super.emit;
}

export const news = new News();
/** Each with its defaults as its prototype. */
export const objects = new Map<string, Parameters>();
/** These rise when `objects` changes, and when its names do. */
export const revision = signal(0);
export const namesRevision = signal(0);
export const settings = signal<Arguments>();
export const moment = signal<Moment>();

export const loaded = computed(() => settings.value !== undefined);
export const step = computed(() => moment.value?.step ?? 0);
export const stepRate = computed(() => Number(settings.value?.step_rate ?? 60));
export const mayEdit = computed(() => isWriter.value && loaded.value && !copy.value);

let stream: Stream | undefined;
/** Whether the next change is the stream's first, which has the whole scene. */
let isFirst = false;
const defaults = new WeakMap<Rows, Arguments>();

function withDefaults(given: Arguments): Parameters {
  const rows = rowsOf(description.peek(), given);
  if (!defaults.has(rows))
    defaults.set(rows, Object.fromEntries(Object.entries(rows).map(([name, row]) => [name, row.default])));
  return Object.assign(Object.create(defaults.get(rows) as Arguments), given);
}

/** A stream tells of a new name as a removal and an addition, which have one `seed_name`. */
function renamesIn({ added, removed }: Change): [string, string][] {
  if (added.length === 0) return [];
  const identity = (object?: Arguments) => object?.seed_name ?? object?.name;
  const gone = new Map(removed.map((name) => [identity(objects.get(name)), name]));
  return added.flatMap((object): [string, string][] => {
    const from = gone.get(identity(object));
    return from !== undefined && from !== object.name ? [[from, object.name]] : [];
  });
}

function arrange(entries: [string, Parameters][]): void {
  objects.clear();
  for (const [name, object] of entries) objects.set(name, object);
}

const readOrder = coalesced(async () => {
  const shown = scene.peek();
  const listed = await shown?.objects().catch(() => undefined);
  if (!listed || shown !== scene.peek()) return;
  const places = new Map(listed.map(({ name }, place) => [name, place]));
  arrange([...objects].sort(([a], [b]) => (places.get(a) ?? places.size) - (places.get(b) ?? places.size)));
  namesRevision.value++;
});

/** Takes on a change. `present` gives the whole parameters of an object that it names. */
export function apply(change: Change, present: (name: string) => Arguments | undefined): void {
  const renames = renamesIn(change);
  const newNames = new Map(renames);
  if (renames.length > 0) arrange([...objects].map(([name, object]) => [newNames.get(name) ?? name, object]));
  const renamed = new Set(newNames.values());
  for (const name of change.removed) if (!renamed.has(name)) objects.delete(name);
  for (const { name } of change.added.concat(change.changed)) objects.set(name, withDefaults(present(name) ?? {}));
  batch(() => {
    revision.value++;
    if (change.added.length + change.removed.length > 0) namesRevision.value++;
    if (change.settings) settings.value = change.settings;
    for (const [from, to] of renames) news.emit("renamed", from, to);
    news.emit("change", change);
  });
}

function clear(): void {
  const removed = [...objects.keys()];
  batch(() => {
    settings.value = moment.value = undefined;
    apply({ step: 0, added: [], changed: [], removed, geometry: [], jumped: true }, () => undefined);
    news.emit("closed");
  });
}

function channels(): (keyof Channels)[] {
  const { coloring, overlays } = view.value;
  const wanted: (keyof Channels)[] = ["position", "rotation", "status"];
  if (coloring === "energy") wanted.push("energy");
  if (overlays.has("parents")) wanted.push("parent");
  return wanted;
}

function subscribe(shown: Scene): void {
  const opened = (stream = shown.stream({
    encoding: "delta",
    changes: "diff",
    events: true,
    precision: PRECISION,
    rate: FRAMES_A_SECOND,
    window: FRAMES_IN_FLIGHT,
    channels: channels(),
  }));
  // What was shown stays until the first change takes its place, so that a short break disturbs nobody's typing.
  opened.on("opened", () => (isFirst = true));
  opened.on("change", (change) => {
    const removed = isFirst ? [...objects.keys()].filter((name) => !opened.parameters.has(name)) : change.removed;
    const jumped = change.jumped || isFirst;
    if (change.reordered || (isFirst && objects.size > 0)) void readOrder();
    isFirst = false;
    apply({ ...change, removed, jumped }, (name) => opened.parameters.get(name));
  });
  opened.on("frame", ({ step, time, table }) => table && (moment.value = { step, time, table }));
  opened.on("events", (events) => news.emit("events", events));
  opened.on("closed", () => {
    if (stream !== opened) return;
    stream = undefined;
    // By the old list it would be opened again at once, and no new list could be read between the reconnections.
    isListStale.value = true;
    clear();
    // Behind a proxy the scene may have moved, and only a new connection finds it.
    client.peek()?.reconnect();
  });
}

function unsubscribe(): void {
  const old = stream;
  stream = undefined;
  old?.close();
}

export function mirrorScene(): void {
  scene.subscribe(unsubscribe);
  sceneName.subscribe(clear);
  client.subscribe((present) => present || clear());
  effect(() => {
    const [shown, isListed] = [scene.value, !isListStale.value && summary.value];
    if (shown && isListed && connected.value && !stream) untracked(() => subscribe(shown));
  });
  effect(() => {
    const wanted = channels();
    void stream?.set({ channels: wanted }).catch(() => undefined);
  });
}
