/** A subscription to a scene's frames, which resumes when the client reconnects. */
import type { Client } from "./client.js";
import { type Decoded, DeltaDecoder } from "./delta.js";
import { Emitter } from "./emitter.js";
import { ToppleError } from "./errors.js";
import type { Player, PlayerMessage, Presence, Region } from "./players.js";
import { type Channels, readState, type SentState, type State } from "./state.js";
import type { Table } from "./table.js";
import type { Arguments, SceneEvent } from "./values.js";

export interface StreamOptions {
  rate?: number;
  objects?: string[];
  region?: Region;
  channels?: (keyof Channels)[];
  events?: boolean;
  presence?: boolean;
  changes?: "whole" | "diff" | "none";
  /** Frames allowed in flight. Each is acknowledged once its listeners have returned. */
  window?: number;
  encoding?: "plain" | "packed" | "delta";
  precision?: number;
}

export interface Frame extends State {
  frame: number;
  /** Of the player's last input that has run. */
  sequence?: number;
  /** With `delta`: all objects' channels end to end. With thousands of objects, read this in place of `objects`. */
  readonly table?: Table;
}

function frameOf(head: Omit<Frame, "objects">, decoded: Decoded): Frame {
  const frame = {
    ...head,
    get objects() {
      return decoded.objects();
    },
  };
  return Object.defineProperty(frame, "table", { get: decoded.table });
}

/** What happened to the scene's objects before the next frame. */
export interface Change {
  step: number;
  /** Whole parameters; or with `changes: "diff"`, those that differ from the defaults and from before. */
  added: (Arguments & { name: string })[];
  changed: (Arguments & { name: string })[];
  removed: string[];
  geometry: string[];
  jumped: boolean;
  /** Present when `Scene.objects` may not have the order that follows from the changes. */
  reordered?: true;
  /** Present when they have changed. */
  settings?: Arguments;
}

interface Events {
  frame: [frame: Frame];
  change: [change: Change];
  events: [events: SceneEvent[]];
  presence: [presence: Presence];
  message: [message: PlayerMessage];
  /** The stream has started, or started over after a reconnection. Changes before this moment are not reported. */
  opened: [];
  closed: [reason: string];
}

/** Listen with `on`, or iterate with `for await`, which gives the newest frame each time round. */
export class Stream extends Emitter<Events> {
  /** Why the stream ended, once it has. */
  closed?: string;
  /** Each object's parameters, as the changes have told. It is complete for a player, and with `changes: "diff"`. */
  readonly parameters = new Map<string, Arguments & { name: string }>();
  /** With `presence`: who is there. */
  readonly players = new Map<string, Player>();
  #id?: number;
  #opening?: Promise<void>;
  #decoder = new DeltaDecoder();
  #failure?: ToppleError;
  #early: [string, Arguments][] | undefined;
  #unsubscribe: (() => void)[];

  constructor(
    private readonly client: Client,
    readonly scene: string,
    private options: StreamOptions,
  ) {
    super();
    this.#unsubscribe = [
      client.on("notification", (method, values) => this.#receive(method, values)),
      client.on("state", (state, cause) => {
        this.#id = undefined;
        if (state === "closed") this.#end(cause?.message ?? "the client was closed", cause);
        if (state === "connected") this.#opening = this.#open();
      }),
    ];
    if (client.state !== "reconnecting") this.#opening = this.#open();
  }

  /** Changes the rate or the filters. */
  async set(filters: StreamOptions): Promise<void> {
    await this.#opening;
    if (this.closed !== undefined)
      throw this.#failure ?? new ToppleError("not_found", `the stream has ended: ${this.closed}`);
    // While the client reconnects there is no stream to change, and the next one opens with the new options.
    if (this.#id !== undefined)
      await this.client.call("stream.set", { scene: this.scene, stream: this.#id, ...filters });
    this.options = { ...this.options, ...filters };
  }

  close(): void {
    if (this.#id !== undefined) this.client.notify("stream.close", { scene: this.scene, stream: this.#id });
    this.#end(this.#failure?.message ?? "closed by the client", this.#failure);
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<Frame> {
    let newest: Frame | undefined;
    let wake: (() => void) | undefined;
    this.on("frame", (frame) => {
      newest = frame;
      wake?.();
    });
    this.on("closed", () => wake?.());
    try {
      while (newest || this.closed === undefined) {
        if (!newest) await new Promise<void>((resolve) => (wake = resolve));
        const frame = newest;
        newest = undefined;
        if (frame) yield frame;
      }
      if (this.#failure) throw this.#failure;
    } finally {
      this.close();
    }
  }

  async #open(): Promise<void> {
    // The first notifications may be delivered before this function has seen the reply.
    const early: [string, Arguments][] = (this.#early = []);
    try {
      const values = { scene: this.scene, ...this.options };
      this.#id = (await this.client.call<{ stream: number }>("stream.open", values)).stream;
    } catch (error) {
      if (this.client.state !== "reconnecting") this.#end((error as ToppleError).message, error as ToppleError);
      return;
    } finally {
      this.#early = undefined;
    }
    if (this.closed !== undefined) return this.close();
    this.parameters.clear();
    this.players.clear();
    this.emit("opened");
    for (const [method, values] of early) this.#receive(method, values);
  }

  #receive(method: string, values: Arguments): void {
    if (this.#early) this.#early.push([method, values]);
    else if (this.#id === undefined || values.stream !== this.#id) return;
    else if (method === "stream.frame") this.#frame(values);
    else if (method === "stream.change") this.#change(values as unknown as Change);
    else if (method === "stream.presence") this.#presence(values as unknown as Presence);
    else if (method === "stream.message") this.emit("message", { from: values.from as string, data: values.data });
    else if (method === "stream.events") this.emit("events", values.events as SceneEvent[]);
    else if (method === "stream.closed") this.#end(values.reason as string);
  }

  #change(change: Change): void {
    for (const name of change.removed) this.parameters.delete(name);
    for (const added of change.added) this.parameters.set(added.name, added);
    for (const changed of change.changed) {
      const before = this.options.changes === "diff" ? this.parameters.get(changed.name) : undefined;
      const members = Object.entries({ ...before, ...changed }).filter(([, value]) => value !== null);
      this.parameters.set(changed.name, { ...Object.fromEntries(members), name: changed.name });
    }
    this.emit("change", change);
  }

  #presence({ players, gone }: Presence): void {
    for (const name of gone) this.players.delete(name);
    for (const player of players) this.players.set(player.name, player);
    this.emit("presence", { players, gone });
  }

  #frame(values: Arguments): void {
    const frame = values.frame as number;
    const sent = values as unknown as SentState & { key: boolean; data?: Uint8Array };
    let decoded: Decoded | undefined;
    try {
      decoded = sent.data && this.#decoder.advance(sent.key, sent.data);
    } catch (error) {
      this.#failure = error as ToppleError;
      return this.close();
    }
    const head = { step: sent.step, time: sent.time, frame, sequence: values.sequence as number | undefined };
    this.emit("frame", decoded ? frameOf(head, decoded) : { ...head, objects: readState(sent).objects });
    if (this.options.window) this.client.notify("stream.ack", { scene: this.scene, stream: this.#id, frame });
  }

  #end(reason: string, failure?: ToppleError): void {
    this.#id = undefined;
    if (this.closed !== undefined) return;
    this.closed = reason;
    this.#failure = failure;
    for (const unsubscribe of this.#unsubscribe) unsubscribe();
    this.emit("closed", reason);
  }
}
