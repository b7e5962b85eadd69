/** The calls on one scene. Arguments and results are those of the protocol. */
import type { Client, Hello } from "./client.js";
import { Clock } from "./clock.js";
import type { ToppleError } from "./errors.js";
import { type Files, importFiles } from "./files.js";
import { SceneObject } from "./object.js";
import type { InputResult, Invitation, Player } from "./players.js";
import { readState, type SentState, type State } from "./state.js";
import { Stream, type StreamOptions } from "./stream.js";
import type { Arguments, EditResult, Reference, SceneEvent, Vector } from "./values.js";

export interface Edit {
  method: string;
  arguments: Arguments;
}

export interface SceneStats {
  step_seconds: number;
  phases: Record<string, number>;
  awake: number;
  contacts: number;
  late_steps: number;
}

export interface BakeProgress {
  step: number;
  steps: number;
}

interface Hit {
  object: string;
  element: number;
}

export interface RayHit extends Hit {
  point: Vector;
  normal: Vector;
  distance: number;
}

export interface QueryOptions {
  layers?: string[];
  ignore?: (string | [string, number])[];
  /** Sees the rigid bodies as they were then, within `settings.rewind`. */
  step?: number;
}

/** Of a save, in bytes. A daemon whose budget is used up still takes this much. */
const LARGEST_PIECE = 512 << 10;

type Stepped<Kind> = EditResult & { state?: Kind; states?: Kind[] };

export class Scene {
  constructor(
    readonly client: Client,
    readonly name: string,
  ) {}

  /** Any call on this scene, with the result as the daemon sent it. */
  call<Result = EditResult>(method: string, values: Arguments = {}, timeout?: number): Promise<Result> {
    return this.client.call<Result>(method, { scene: this.name, ...values }, timeout);
  }

  object(name: string): SceneObject {
    return new SceneObject(this, name);
  }

  create(document: Arguments = {}, options: { files?: Files; replace?: boolean } = {}): Promise<EditResult> {
    return this.call("scene.create", { document, ...options });
  }

  /** Makes the scene from a JSON, glTF or GLB file; with `files` from `gatherFiles`, what it names is sent too. */
  import(
    file: string,
    files: Files,
    options: { replace?: boolean; animation?: string | number } = {},
  ): Promise<EditResult> {
    return importFiles(file, files, (sent, made) =>
      this.call("scene.import", { file, files: sent, ...options, ...(made && { replace: true }) }),
    );
  }

  delete(): Promise<EditResult> {
    return this.call("scene.delete");
  }

  /** The self-contained document, with all edits. */
  async get(): Promise<Arguments> {
    return (await this.call<{ document: Arguments }>("scene.get")).document;
  }

  set(settings: Arguments): Promise<EditResult> {
    return this.call("scene.set", { settings });
  }

  add(
    objects: Arguments[],
    options: { transient?: boolean; relative_to?: Reference; places?: number[] } = {},
  ): Promise<EditResult & { names: string[] }> {
    return this.call("object.add", { objects, ...options });
  }

  addMesh(name: string, mesh: Arguments, files?: Files): Promise<EditResult> {
    return this.call("mesh.add", { name, mesh, files });
  }

  async objects(): Promise<{ name: string; type: string; element_count: number }[]> {
    return (await this.call<{ objects: [] }>("object.list")).objects;
  }

  /** Applies edits between the same two steps, all or none. */
  batch(calls: Edit[]): Promise<EditResult & { results: Arguments[] }> {
    return this.call("scene.batch", { calls });
  }

  /** The same before a step, or before the next if that is `late`. */
  batchAt(at: number, calls: Edit[]): Promise<EditResult & { late: boolean }> {
    return this.call("scene.batch", { calls, at });
  }

  play(speed?: number): Promise<EditResult> {
    return this.call("scene.play", { speed });
  }

  pause(options: { release?: boolean } = {}): Promise<EditResult> {
    return this.call("scene.pause", options);
  }

  /** By default one step, or with `until` as many as that takes. */
  async step(count?: number, options: { until?: unknown; state?: boolean | Arguments; every?: number } = {}) {
    const { state, states, ...rest } = await this.call<Stepped<SentState>>("scene.step", { count, ...options });
    return { ...rest, state: state && readState(state), states: states?.map(readState) } as Stepped<State>;
  }

  async state(options: Pick<StreamOptions, "objects" | "channels" | "encoding"> = {}): Promise<State> {
    return readState(await this.call("scene.state", options));
  }

  stream(options: StreamOptions = {}): Stream {
    return new Stream(this.client, this.name, options);
  }

  reset(): Promise<EditResult> {
    return this.call("scene.reset");
  }

  /** Sets the motors of many joints. Each list has a value for each of them. */
  drive(joints: string[], values: Partial<Record<"position" | "speed" | "effort", number[]>>): Promise<EditResult> {
    return this.call("joint.drive", { joints, ...values });
  }

  readJoints(joints: string[]): Promise<{ step: number; coordinate: number[]; rate: number[] }> {
    return this.call("joint.read", { joints });
  }

  /** `drive`, `step` and `readJoints` in one round trip. If the values are refused, the steps are still taken. */
  async control(joints: string[], values: Parameters<Scene["drive"]>[1], { read = joints, steps = 1 } = {}) {
    return (await Promise.all([this.drive(joints, values), this.step(steps), this.readJoints(read)]))[2];
  }

  setInitialState(objects?: string[]): Promise<EditResult> {
    return this.call("scene.set_initial_state", { objects });
  }

  clearInitialState(objects?: string[]): Promise<EditResult> {
    return this.call("scene.clear_initial_state", { objects });
  }

  events(since?: number): Promise<{ events: SceneEvent[]; next: number; dropped: number }> {
    return this.call("scene.events", { since });
  }

  async hash(): Promise<string> {
    return (await this.call<{ hash: string }>("scene.hash")).hash;
  }

  stats(): Promise<SceneStats> {
    return this.call("scene.stats");
  }

  seek(step: number): Promise<EditResult & { started_over?: true }> {
    return this.call("scene.seek", { step });
  }

  async fork(to: string, options: { transient?: boolean; past?: boolean } = {}): Promise<Scene> {
    await this.call("scene.fork", { to, ...options });
    return this.client.scene(to);
  }

  async save(options: { hold?: boolean; lock?: boolean } = {}): Promise<Uint8Array> {
    return (await this.call<{ data: Uint8Array }>("scene.save", options)).data;
  }

  /** Makes the scene from what `save` gave, which is sent in pieces if it is large. */
  async restore(data: Uint8Array, options: { replace?: boolean } = {}): Promise<EditResult> {
    const piece = Math.min(LARGEST_PIECE, Math.floor(this.client.hello.max_message / 2));
    if (data.length <= piece) return this.call("scene.restore", { data, ...options });
    // All are sent at once, so that no other upload on this connection comes between them.
    const uploads = Array.from({ length: Math.ceil(data.length / piece) }, (_, i) =>
      this.client.call("server.upload", { data: data.subarray(i * piece, (i + 1) * piece), byte_offset: i * piece }, 0),
    );
    const restored = this.call("scene.restore", { uploaded: true, ...options }, 0);
    await Promise.all([...uploads, restored]);
    return restored;
  }

  /** A token that opens this scene to one player. `warn` is given each warning. */
  async invite(player: string, invitation: Invitation = {}, warn?: (warning: string) => void): Promise<string> {
    const result = await this.call<{ token: string; warnings?: string[] }>("player.invite", { player, ...invitation });
    for (const warning of result.warnings ?? []) warn?.(warning);
    return result.token;
  }

  removePlayer(player: string): Promise<EditResult> {
    return this.call("player.remove", { player });
  }

  async players(): Promise<Player[]> {
    return (await this.call<{ players: Player[] }>("player.list")).players;
  }

  /** Replaces this connection's own `user`, which the others see. */
  async setUser(user: unknown): Promise<void> {
    await this.call("player.set", { user });
    if (this.name === this.client.hello.scene) this.client.user = user;
  }

  /** To one player, or to all the others. Gives how many streams got it. */
  async sendMessage(data: unknown, to?: string): Promise<number> {
    return (await this.call<{ streams: number }>("player.send", { data, to })).streams;
  }

  /** Runs one of the invitation's actions before the step `at`, by default the next. */
  async input(action: string, values: Arguments = {}, at?: number): Promise<InputResult> {
    const send = async () => {
      const sequence = ++this.client.sequence;
      return {
        ...(await this.call<InputResult>("player.input", { action, arguments: values, sequence, at })),
        sequence,
      };
    };
    return send().catch(async (error: ToppleError) => {
      if (error.code !== "already_exists") throw error;
      // Another connection of the invitation has sent inputs meanwhile.
      const { sequence = 0 } = await this.client.call<Hello>("server.hello");
      this.client.sequence = Math.max(this.client.sequence, sequence);
      return send();
    });
  }

  /** Makes the edits after that much of the scene's time. */
  later(seconds: number, calls: Edit[]): Promise<EditResult> {
    return this.call("scene.later", { seconds, calls });
  }

  /** An estimate of the scene's time, which keeps itself up to date. */
  clock(): Promise<Clock> {
    return Clock.start(this.client, this.name);
  }

  /** Ends this connection's long calls to the scene. */
  cancel(): Promise<EditResult> {
    return this.call("scene.cancel");
  }

  /** Bakes the cache, however long that takes. */
  async bake(steps: number, options: { replay?: boolean; progress?: (progress: BakeProgress) => void } = {}) {
    const stop = this.client.on("notification", (method, values) => {
      if (method === "cache.progress" && values.scene === this.name) {
        options.progress?.(values as unknown as BakeProgress);
      }
    });
    return this.call("cache.bake", { steps, replay: options.replay }, 0).finally(stop);
  }

  async cacheState(step: number, options: Pick<StreamOptions, "objects" | "channels" | "encoding"> = {}) {
    return readState(await this.call("cache.state", { step, ...options }));
  }

  /** The whole baked file. `warn` hears of what the format could not hold. */
  async export(
    format: "glb" | "usda" | "usdz" | "pc2" | "csv",
    options: { objects?: string[]; fps?: number; start?: number; end?: number } = {},
    warn?: (warning: string) => void,
  ) {
    let file: Uint8Array<ArrayBuffer> | undefined;
    let offset = 0;
    do {
      const values = { format, byte_offset: offset, ...options };
      const piece = await this.call<{ data: Uint8Array; size: number; warnings?: string[] }>("cache.export", values);
      for (const warning of piece.warnings ?? []) warn?.(warning);
      (file ??= new Uint8Array(piece.size)).set(piece.data, offset);
      offset += piece.data.length;
    } while (offset < file.length);
    return file;
  }

  clearCache(): Promise<EditResult> {
    return this.call("cache.clear");
  }

  async ray(rays: { from: Vector; to: Vector }[], options: QueryOptions = {}) {
    return (await this.call<{ hits: (RayHit | null)[] }>("query.ray", { rays, ...options })).hits;
  }

  /** The first hit of a shape that moves in a straight line. */
  async sweep(shape: Arguments, from: Vector, to: Vector, options: QueryOptions & { rotation?: unknown } = {}) {
    return (await this.call<{ hit: RayHit | null }>("query.sweep", { shape, from, to, ...options })).hit;
  }

  async overlap(shape: Arguments, position: Vector, options: Arguments = {}): Promise<Hit[]> {
    return (await this.call<{ hits: Hit[] }>("query.overlap", { shape, position, ...options })).hits;
  }
}
