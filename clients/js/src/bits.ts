/** Reads the three sections of a `delta` frame. docs/delta.md specifies them. */
import { ToppleError } from "./errors.js";

/** The first prefix of the exponential-Golomb part of the code. */
const ESCAPE = 4;
const SPARSE = 1;
const DENSE = 2;

const text = new TextDecoder();
const unfold = (number: number) => (number >>> 1) ^ -(number & 1);

export function refuse(reason: string): never {
  throw new ToppleError("invalid_request", `a delta frame cannot be decoded: ${reason}`);
}

export class FrameReader {
  #at = 0;
  #prefixes: DataView;
  #suffixes: DataView;
  #prefixBit = 0;
  #suffixBit = 0;

  constructor(private readonly data: Uint8Array) {
    const [prefixSize, suffixSize] = [this.count(), this.count()];
    this.#prefixes = this.#padded(prefixSize);
    this.#suffixes = this.#padded(suffixSize);
  }

  /** A copy with room to read a whole word at its last byte. */
  #padded(size: number): DataView {
    const bytes = this.#take(size);
    const copy = new Uint8Array(size + 4);
    copy.set(bytes);
    return new DataView(copy.buffer);
  }

  #take(size: number): Uint8Array {
    if ((this.#at += size) > this.data.length) refuse("it is cut off");
    return this.data.subarray(this.#at - size, this.#at);
  }

  count(below = 2 ** 32): number {
    for (let value = 0, scale = 1; scale <= 2 ** 28; scale *= 128) {
      const byte = this.data[this.#at++] ?? refuse("it is cut off");
      value += (byte & 0x7f) * scale;
      if (value >= below) break;
      if (byte < 0x80) return value;
    }
    refuse("a count is out of range");
  }

  name(): string {
    return text.decode(this.#take(this.count()));
  }

  real(): number {
    return this.#padded(8).getFloat64(0, true);
  }

  finish(): void {
    if (this.#at < this.data.length) refuse("it has bytes left over");
  }

  #prefix(): number {
    const start = this.#prefixBit;
    for (let bit = start; bit >>> 3 < this.#prefixes.byteLength - 4; bit += 24) {
      const word = (this.#prefixes.getUint32(bit >>> 3, true) >>> (bit & 7)) & 0xffffff;
      if (word === 0) continue;
      this.#prefixBit = bit + 32 - Math.clz32(word & -word);
      return this.#prefixBit - start - 1;
    }
    refuse("it is cut off");
  }

  #suffix(width: number): number {
    if (width > 24) return this.#suffix(16) | (this.#suffix(width - 16) << 16);
    const bit = this.#suffixBit;
    if ((this.#suffixBit += width) > 8 * (this.#suffixes.byteLength - 4)) refuse("it is cut off");
    return (this.#suffixes.getUint32(bit >>> 3, true) >>> (bit & 7)) & ((1 << width) - 1);
  }

  /** The low 32 bits of the next number. */
  #number(order: number): number {
    const prefix = this.#prefix();
    if (prefix < ESCAPE) return (prefix << order) | this.#suffix(order);
    const extra = prefix - ESCAPE;
    if (order + extra > 32) refuse("a number is too long");
    return (((ESCAPE - 1 + (extra < 32 ? 1 << extra : 0)) << order) + this.#suffix(order + extra)) | 0;
  }

  /** Fills `into` with the next sequence. */
  sequence(into: Int32Array): Int32Array {
    const form = into.length && this.count(DENSE + 32);
    const base = form && unfold(this.count());
    if (form >= DENSE) {
      for (let i = 0; i < into.length; i++) into[i] = base + unfold(this.#number(form - DENSE));
      return into;
    }
    into.fill(base);
    let pairs = form === SPARSE ? this.count(into.length + 1) : 0;
    const [gapOrder, order] = pairs ? [this.count(32), this.count(32)] : [0, 0];
    for (let at = 0; pairs > 0; pairs--, at++) {
      if ((at += this.#number(gapOrder) >>> 0) >= into.length) refuse("a gap runs past its sequence");
      into[at] += unfold(this.#number(order) + 1);
    }
    return into;
  }
}
