/** Smooth motion from frames that come slower than the display's, or unevenly. */
import { type Channels, noObjects, type State } from "./state.js";

/** In milliseconds. A gap between frames that is longer than the first may be a pause, and past the second it is. */
const USUAL_GAP = 500;
const LONGEST_GAP = 2500;

function blendRotations(from: ArrayLike<number>, to: ArrayLike<number>, share: number): Float32Array {
  const result = new Float32Array(to.length);
  for (let i = 0; i < to.length; i += 4) {
    const dot = from[i] * to[i] + from[i + 1] * to[i + 1] + from[i + 2] * to[i + 2] + from[i + 3] * to[i + 3];
    const rest = dot < 0 ? share - 1 : 1 - share;
    const scale = 1 / Math.sqrt(rest * rest + share * share + 2 * rest * share * dot);
    for (let k = i; k < i + 4; k++) result[k] = (rest * from[k] + share * to[k]) * scale;
  }
  return result;
}

function differs(from: ArrayLike<number> | undefined, to: ArrayLike<number> | undefined): boolean {
  for (let i = 0; from && to && i < to.length; i++) if (from[i] !== to[i]) return true;
  return false;
}

function blendChannels(from: Channels | undefined, to: Channels, share: number): Channels {
  // With a region, equal rows need not be the same elements.
  if (!from || to.elements?.some((element, row) => from.elements?.[row] !== element)) return to;
  if (!differs(from.position, to.position) && !differs(from.rotation, to.rotation)) return to;
  const result = { ...to };
  const { position, rotation } = from;
  if (position && position.length === to.position?.length) {
    result.position = to.position.map((value, i) => position[i] + share * (value - position[i]));
  }
  if (rotation && rotation.length === to.rotation?.length) {
    result.rotation = blendRotations(rotation, to.rotation, share);
  }
  return result;
}

/** Push each frame, and sample when drawing. What is shown glides to the newest frame within one frame's interval. */
export class Interpolator {
  #from?: State;
  #to?: State;
  #arrival = -Infinity;
  #interval = 0;
  #lastGap = 0;

  /** Times are milliseconds on any one clock. */
  push(frame: State, now = performance.now()): void {
    // An edit sends a second frame of a step, and the glide goes on to that.
    if (frame.step === this.#to?.step && this.#arrival > -Infinity) {
      this.#to = frame;
      return;
    }
    const gap = now - this.#arrival;
    // A slow stream shows in the scene's time, or else in the gap before.
    const expected = Math.max(1000 * (frame.time - (this.#to?.time ?? frame.time)), this.#lastGap);
    const isPause = gap >= Math.min(Math.max(USUAL_GAP, 2 * expected), LONGEST_GAP);
    const flowing = this.#to !== undefined && frame.step > this.#to.step && !isPause;
    this.#lastGap = gap < LONGEST_GAP ? gap : 0;
    this.#from = flowing ? this.sample(now) : undefined;
    this.#interval = !flowing ? 0 : this.#interval ? this.#interval + 0.2 * (gap - this.#interval) : gap;
    this.#to = frame;
    this.#arrival = now;
  }

  /** Shows the next frame as it is. Call it when a change says `jumped`. */
  jump(): void {
    this.#arrival = -Infinity;
  }

  /** Positions and rotations are blended. Once the newest frame is reached, it is returned itself. */
  sample(now = performance.now()): State | undefined {
    const from = this.#from;
    const to = this.#to;
    const share = Math.max((now - this.#arrival) / this.#interval, 0);
    if (!from || !to || !(share < 1)) return to;
    const objects = noObjects();
    for (const name in to.objects) objects[name] = blendChannels(from.objects[name], to.objects[name], share);
    return { step: to.step, time: from.time + share * (to.time - from.time), objects };
  }
}
