/** One connection to a daemon, which comes back by itself when it is lost. */
import { Emitter } from "./emitter.js";
import { ToppleError } from "./errors.js";
import { Scene } from "./scene.js";
import { openSocket, socketUrl } from "./socket.js";
import { type Arguments, decode, encode } from "./values.js";

export interface Options {
  token?: string;
  /** What others in a scene know this connection by, unless the token is an invitation. */
  name?: string;
  /** Seconds to wait for an answer: 60 by default, and 0 or Infinity for no bound. */
  timeout?: number;
  /** Whether to connect again after a loss, and resume the streams. True by default. */
  reconnect?: boolean;
}

export interface Hello {
  protocol: number;
  version: string;
  role: string;
  simd: string;
  max_message: number;
  /** With an invitation: its player, its scene, and the last input that the daemon has taken. */
  player?: string;
  scene?: string;
  sequence?: number;
}

export interface SceneSummary {
  name: string;
  step: number;
  playing: boolean;
  speed: number;
  held: boolean;
  element_count: number;
}

export type ConnectionState = "connected" | "reconnecting" | "closed";

interface Events {
  state: [state: ConnectionState, cause?: ToppleError];
  notification: [method: string, values: Arguments];
}

type Failure = [code: string, message: string];
type Message = [1, number, Failure | null, unknown] | [2, string, [Arguments]];
type Settle = (error: ToppleError | null, result?: unknown) => void;

const CONNECT_SECONDS = 10;
/** A timer set for longer than this fires at once. */
const LONGEST_TIMER_SECONDS = (2 ** 31 - 1) / 1000;
const FIRST_RETRY_SECONDS = 0.1;
const LAST_RETRY_SECONDS = 3;

export class Client extends Emitter<Events> {
  readonly url: string;
  state: ConnectionState = "closed";
  /** What the daemon said of itself, and of this connection's role. */
  hello!: Hello;
  bytesReceived = 0;
  /** Of the last input. */
  sequence = 0;
  /** When a stream last told of a reset or a seek, by `performance.now()`. */
  jumped = -Infinity;
  /** What an invited player has last set as its `user`, which is set again after a reconnect. */
  user?: unknown;
  #closedBy?: ToppleError;
  #socket?: WebSocket;
  #lastId = 0;
  #waiting = new Map<number, Settle>();
  #retry?: ReturnType<typeof setTimeout>;

  private constructor(
    address: string,
    readonly options: Options,
  ) {
    super();
    this.url = socketUrl(address);
  }

  /** Connects to `HOST:PORT`, `ws://...` or `wss://...`. */
  static async connect(address = "127.0.0.1:7420", options: Options = {}): Promise<Client> {
    const client = new Client(address, options);
    await client.#open();
    client.state = "connected";
    return client;
  }

  /** Makes a call. One that is cut off by a lost connection fails, and is not sent again: it may have been applied. */
  call<Result = Arguments>(method: string, values: Arguments = {}, timeout = this.options.timeout ?? 60) {
    return new Promise<Result>((resolve, reject) => {
      const id = (this.#lastId = (this.#lastId + 1) >>> 0);
      if (!this.#send([0, id, method, [values]])) {
        throw new ToppleError(
          "connection",
          `not connected to ${this.url}${this.#closedBy ? `: ${this.#closedBy.message}` : ""}`,
        );
      }
      const expire = () => settle(new ToppleError("timeout", `no answer to ${method} in ${timeout} s`));
      const timer = timeout && timeout < LONGEST_TIMER_SECONDS ? setTimeout(expire, timeout * 1000) : undefined;
      const settle: Settle = (error, result) => {
        clearTimeout(timer);
        this.#waiting.delete(id);
        if (error) reject(error);
        else resolve(result as Result);
      };
      this.#waiting.set(id, settle);
    });
  }

  /** Makes a call that gets no reply, not even an error. While disconnected it is dropped. */
  notify(method: string, values: Arguments = {}): void {
    this.#send([2, method, [values]]);
  }

  /** A handle on the scene of that name, which need not exist yet; by default, that of the invitation. */
  scene(name = this.hello.scene): Scene {
    if (name === undefined) throw new ToppleError("invalid_argument", "name the scene: there is no invitation to one");
    return new Scene(this, name);
  }

  async scenes(): Promise<SceneSummary[]> {
    return (await this.call<{ scenes: SceneSummary[] }>("scene.list")).scenes;
  }

  /** Drops the connection and makes a new one, which a proxy may route to another daemon. */
  reconnect(): void {
    if (this.state === "connected") this.#lost("reconnecting");
  }

  close(cause?: ToppleError): void {
    clearTimeout(this.#retry);
    this.#closedBy ??= cause;
    this.#drop(cause ?? new ToppleError("connection", "the client was closed"));
    this.#enter("closed", cause);
  }

  #send(message: unknown[]): boolean {
    this.#socket?.send(encode(message));
    return this.#socket !== undefined;
  }

  async #open(): Promise<void> {
    const socket = (this.#socket = await openSocket(this.url, CONNECT_SECONDS));
    socket.onmessage = (event: MessageEvent<ArrayBuffer>) => this.#receive(event.data);
    socket.onclose = (event) => this.#lost(event.reason || "the connection ended");
    try {
      const { token, name } = this.options;
      this.hello = await this.call<Hello>("server.hello", { token, name }, CONNECT_SECONDS);
      this.sequence = Math.max(this.sequence, this.hello.sequence ?? 0);
      if (this.user !== undefined && this.hello.player) this.notify("player.set", { user: this.user });
    } catch (error) {
      this.#drop(error as ToppleError);
      throw error;
    }
  }

  #receive(bytes: ArrayBuffer): void {
    this.bytesReceived += bytes.byteLength;
    const message = decode(bytes) as Message;
    if (message[0] === 2 && message[2][0].jumped) this.jumped = performance.now();
    if (message[0] === 2) this.emit("notification", message[1], message[2][0]);
    else this.#waiting.get(message[1])?.(message[2] && new ToppleError(...message[2], message[3] ?? {}), message[3]);
  }

  #drop(cause: ToppleError): void {
    if (this.#socket) {
      this.#socket.onmessage = this.#socket.onclose = null;
      this.#socket.close();
      this.#socket = undefined;
    }
    for (const settle of [...this.#waiting.values()]) settle(cause);
  }

  #lost(reason: string): void {
    const cause = new ToppleError("connection", `lost ${this.url}: ${reason}`);
    if (this.options.reconnect === false) return this.close(cause);
    this.#drop(cause);
    if (this.state !== "connected") return;
    this.#retryAfter(FIRST_RETRY_SECONDS);
    this.#enter("reconnecting", cause);
  }

  #retryAfter(seconds: number): void {
    const attempt = async () => {
      try {
        await this.#open();
        if (this.state === "closed") this.close();
        else this.#enter("connected");
      } catch (error) {
        if ((error as ToppleError).code === "unauthorized") this.close(error as ToppleError);
        else if (this.state !== "closed") this.#retryAfter(Math.min(2 * seconds, LAST_RETRY_SECONDS));
      }
    };
    // The jitter keeps a crowd of viewers from coming back at one moment.
    this.#retry = setTimeout(attempt, seconds * (500 + 500 * Math.random()));
  }

  #enter(state: ConnectionState, cause?: ToppleError): void {
    if (state === this.state) return;
    this.state = state;
    this.emit("state", state, cause);
  }
}

export const connect = Client.connect;
