/** The values that calls carry, and their MessagePack form. */
import { Decoder, Encoder } from "@msgpack/msgpack";

export type Arguments = Record<string, unknown>;
export type Vector = [number, number, number];
/** An object by its name, or one of its elements. */
export type Reference = string | [object: string, element: number];

/** The files that a call lacked, and the size that a call with them must stay within. */
export interface MissingFiles {
  missing_files?: string[];
  max_message?: number;
}

export interface EditResult extends MissingFiles {
  step: number;
  warnings?: string[];
}

export interface SceneEvent {
  sequence: number;
  step: number;
  type: string;
  /** `join`, `part`, `away`, `back` and `failed` have a `player` in place of these two. */
  object: string;
  element: number;
  player?: string;
  other?: string;
  other_element?: number;
  speed?: number;
  distance?: number;
  point?: Vector;
  /** Of an input that has `failed`: its action and its sequence. */
  action?: string;
  input?: number;
  error?: string;
}

// The decoder refuses the key "__proto__", which is a fair name for an object, so it travels behind a control
// character, which no name holds.
const PROTOTYPE = "__proto__";
const ESCAPED_PROTOTYPE = `\0${PROTOTYPE}`;
const text = new TextDecoder();

const encoder = new Encoder({ ignoreUndefined: true });
const decoder = new Decoder({
  keyDecoder: {
    canBeCached: (length) => length === PROTOTYPE.length,
    decode(bytes, offset, length) {
      const key = text.decode(bytes.subarray(offset, offset + length));
      return key === PROTOTYPE ? ESCAPED_PROTOTYPE : key;
    },
  },
});

const SENT_AS_BYTES = ["Uint8Array", "Float32Array", "DataView"].map((kind) => `[object ${kind}]`);

/** The encoder would write any typed array as bytes, which the daemon reads as float32, and a Map or a Set as `{}`. */
function plain(value: unknown): unknown {
  if (typeof value === "bigint") return Number(value);
  if (typeof value !== "object" || value === null || value instanceof Date) return value;
  if (value instanceof ArrayBuffer) return new Uint8Array(value);
  if (ArrayBuffer.isView(value)) {
    const isBytes = SENT_AS_BYTES.includes(Object.prototype.toString.call(value));
    return isBytes ? value : Array.from(value as Float64Array, Number);
  }
  if (Array.isArray(value) || value instanceof Set) return Array.from(value as unknown[], plain);
  const entries = value instanceof Map ? [...value] : Object.entries(value);
  return Object.fromEntries(entries.map(([key, member]) => [key, plain(member)]));
}

export const encode = (value: unknown): Uint8Array => encoder.encode(plain(value));
export const decode = (bytes: ArrayBuffer): unknown => decoder.decode(bytes);

/** The members of a decoded map whose keys are names. */
export function namedEntries<T>(map: Record<string, T>): [string, T][] {
  return Object.entries(map).map(([key, value]) => [key === ESCAPED_PROTOTYPE ? PROTOTYPE : key, value]);
}
