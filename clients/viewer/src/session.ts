/** What the page knows of the daemon and of the open scene. The stage and the panels listen to it. */
import { type Change, type Client, connect, Emitter, type Frame, type Scene } from "topple-client";
import type { Arguments, Channels, SceneSummary, Stream, ToppleError } from "topple-client";
import { changedLooks } from "./looks.js";
import type { Description, Parameters } from "./model.js";
import { readObjects } from "./reading.js";

export const COLORINGS = ["object", "status", "energy"] as const;
export const OVERLAYS = ["hulls", "contacts", "joints", "springs", "parents", "fields", "sleep"] as const;

export interface View {
  coloring: (typeof COLORINGS)[number];
  overlays: Set<(typeof OVERLAYS)[number]>;
}

interface Events {
  /** The state of the connection, or `problem`, has changed. */
  connection: [];
  /** Another scene, or none, is open. */
  opened: [];
  /** `objects` was emptied, and the next change fills it. */
  cleared: [];
  change: [change: Change];
  frame: [frame: Frame];
  /** `scenes` was read again. */
  polled: [];
  selected: [];
  view: [];
}

const NO_CHANGE: Change = { step: 0, added: [], changed: [], removed: [], geometry: [], jumped: false };
const POLL_MILLISECONDS = 500;
/** A connection that is silent this long after a poll is taken for dead. */
const SILENCE_SECONDS = 15;
const FRAMES_A_SECOND = 60;
/** In metres. The default of a millimetre makes the shading of small soft bodies shimmer. */
const PRECISION = 0.0001;
/** Enough for a distant daemon, and few enough that a slow page skips frames instead of lagging. */
const FRAMES_IN_FLIGHT = 8;

export class Session extends Emitter<Events> {
  client?: Client;
  description?: Description;
  /** Why there is no connection, or no stream. */
  problem?: ToppleError;
  scenes: SceneSummary[] = [];
  scene?: Scene;
  readonly objects = new Map<string, Parameters>();
  /** Whether `objects` has yet to be filled. */
  loading = true;
  settings?: Arguments;
  selection?: string;
  readonly view: View = { coloring: "object", overlays: new Set(["joints", "fields"]) };
  #name?: string;
  #stream?: Stream;
  #attempt = 0;
  #framesSinceLooks = 0;
  #brief = new Set<string>();
  /** Those that were removed while `loading`. */
  #removed = new Set<string>();

  constructor(private token: string | undefined) {
    super();
    setInterval(() => void this.poll(), POLL_MILLISECONDS);
  }

  get connected(): boolean {
    return this.client?.state === "connected";
  }

  get writable(): boolean {
    return this.connected && this.client?.hello.role === "full";
  }

  get playing(): boolean {
    return this.scenes.some(({ name, playing }) => playing && name === this.scene?.name);
  }

  /** The address names the scene, so that a proxy can route the connection to the daemon that holds it. */
  socketUrl(name?: string): string {
    const path = name === undefined ? "" : `/scenes/${encodeURIComponent(name)}`;
    return `${location.origin.replace(/^http/, "ws")}${path}/ws`;
  }

  /** Runs `work` on a connection of its own to the daemon that holds, or will hold, a scene. */
  async withScene<Result>(name: string, work: (scene: Scene) => Promise<Result>): Promise<Result> {
    const client = await connect(this.socketUrl(name), { token: this.token, reconnect: false });
    return work(client.scene(name)).finally(() => client.close());
  }

  /** Shows a scene, or with no name only connects. */
  async open(name: string | undefined, token = this.token): Promise<void> {
    const attempt = ++this.#attempt;
    const previous = this.client;
    this.client = this.scene = this.selection = this.settings = this.problem = undefined;
    previous?.close();
    [this.#name, this.token] = [name, token];
    this.#clear();
    try {
      const client = await connect(this.socketUrl(name), { token });
      const description = await client.call<Description>("server.describe");
      if (attempt !== this.#attempt) return client.close();
      [this.client, this.description] = [client, description];
      this.scene = name === undefined ? undefined : client.scene(name);
      client.on("state", (_, cause) => client === this.client && this.#report(cause));
    } catch (error) {
      if (attempt === this.#attempt) this.#report(error as ToppleError);
      return;
    }
    this.emit("opened");
    this.#report(undefined);
    await this.poll();
  }

  /** Reads the list of scenes, and takes the open one up again if it has come back. */
  async poll(): Promise<void> {
    const client = this.client;
    if (!client && this.problem?.code === "connection") return this.open(this.#name);
    const received = client?.bytesReceived;
    const giveUp = ({ code }: ToppleError) =>
      void (code === "timeout" && client?.bytesReceived === received && client?.reconnect());
    const listing = client?.call<{ scenes: SceneSummary[] }>("scene.list", {}, SILENCE_SECONDS);
    const { scenes } = (await listing?.catch(giveUp)) ?? {};
    if (!scenes || client !== this.client) return;
    this.scenes = scenes;
    if (!this.#stream && scenes.some(({ name }) => name === this.#name)) this.#subscribe();
    else if (!this.#stream && this.objects.size > 0) this.#clear();
    this.emit("polled");
  }

  get streaming(): boolean {
    return this.#stream !== undefined;
  }

  select(name: string | undefined): void {
    this.selection = name;
    this.emit("selected");
    if (name !== undefined && this.#brief.has(name)) void this.#readInFull(name);
  }

  /** Call after changing `view`. */
  async showView(): Promise<void> {
    this.emit("view");
    await this.#stream?.set({ channels: this.#channels() });
  }

  #channels(): (keyof Channels)[] {
    const channels: (keyof Channels)[] = ["position", "rotation", "status"];
    if (this.view.coloring === "energy") channels.push("energy");
    if (this.view.overlays.has("parents")) channels.push("parent");
    return channels;
  }

  #subscribe(): void {
    const stream = this.scene?.stream({
      encoding: "delta",
      precision: PRECISION,
      rate: FRAMES_A_SECOND,
      window: FRAMES_IN_FLIGHT,
      channels: this.#channels(),
    });
    this.#stream = stream;
    stream?.on("opened", () => void this.#readObjects());
    stream?.on("frame", (frame) => {
      this.emit("frame", frame);
      void this.#readLooks();
    });
    stream?.on("change", (change) => this.#apply(change));
    stream?.on("closed", () => {
      this.#stream = undefined;
      // Behind a proxy the scene may have moved, and only a new connection finds it.
      this.client?.reconnect();
    });
  }

  async #readObjects(): Promise<void> {
    const { scene } = this;
    this.#clear();
    const reading = scene && (await readObjects(scene).catch(() => undefined));
    if (!reading || scene !== this.scene) return;
    this.loading = false;
    // What the stream has told meanwhile is newer.
    const added = reading.objects.filter(({ name }) => !this.#removed.has(name) && !this.objects.has(name));
    this.#apply({ ...NO_CHANGE, added, settings: reading.settings });
    this.#brief = reading.brief;
    await this.#readLooks();
  }

  async #readInFull(name: string): Promise<void> {
    const { scene } = this;
    const report = await scene
      ?.object(name)
      .get()
      .catch(() => undefined);
    if (!report || scene !== this.scene || !this.#brief.has(name)) return;
    this.#apply({ ...NO_CHANGE, changed: [report.parameters as Parameters] });
  }

  /** One round is in flight at a time, and another follows it if frames came meanwhile. */
  async #readLooks(): Promise<void> {
    const { scene } = this;
    if (!scene || this.#framesSinceLooks++ > 0) return;
    const changed = await changedLooks(scene, this.objects);
    const behind = this.#framesSinceLooks > 1;
    this.#framesSinceLooks = 0;
    if (scene !== this.scene) return;
    if (changed.length > 0) this.#apply({ ...NO_CHANGE, changed });
    if (behind) await this.#readLooks();
  }

  #apply(change: Change): void {
    for (const name of change.removed) {
      this.objects.delete(name);
      this.#brief.delete(name);
      if (this.loading) this.#removed.add(name);
    }
    for (const parameters of [...change.added, ...change.changed]) {
      this.objects.set(parameters.name, parameters as Parameters);
      this.#brief.delete(parameters.name);
    }
    this.settings = change.settings ?? this.settings;
    this.emit("change", change);
    if (this.selection !== undefined && !this.objects.has(this.selection)) this.select(undefined);
  }

  #clear(): void {
    this.objects.clear();
    this.#removed.clear();
    this.loading = true;
    this.emit("cleared");
  }

  #report(problem: ToppleError | undefined): void {
    this.problem = problem;
    this.emit("connection");
  }
}
