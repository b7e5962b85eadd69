/** Keeps the calls for geometry from flooding the connection. */

const MOST_IN_FLIGHT = 64;

/** Runs calls a few at a time, so that thousands of them hold up nothing else on the connection. */
export class Queue {
  #free = MOST_IN_FLIGHT;
  #waiting: (() => void)[] = [];

  async run<Result>(call: () => Promise<Result>): Promise<Result> {
    if (this.#free > 0) this.#free--;
    else await new Promise<void>((resolve) => this.#waiting.push(resolve));
    try {
      return await call();
    } finally {
      const next = this.#waiting.pop();
      if (next) next();
      else this.#free++;
    }
  }
}
