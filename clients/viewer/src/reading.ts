/** Reads the parameters of all of a scene's objects. */
import type { Arguments, Scene } from "topple-client";
import { isVector, type Parameters } from "./model.js";

/** A larger scene is not asked for each object. */
const MOST_ASKED = 200;
const MOST_IN_FLIGHT = 64;

export interface Reading {
  objects: Parameters[];
  /** Those that are as the document has them, without their defaults. */
  brief: Set<string>;
  settings?: Arguments;
}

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

/** Whether the document says all that it takes to draw the object as it is now. */
function isPlain(written: Parameters | undefined, type: string): written is Parameters {
  if (!written || written.keys || (written.color && !isVector(written.color))) return false;
  return type === "rigid"
    ? !written.clones && !written.pieces && written.shape?.type !== "plane"
    : type === "joint" && !!written.b;
}

/** What changes meanwhile also comes through the stream, so an object that has gone is simply left out. */
export async function readObjects(scene: Scene): Promise<Reading> {
  const [listed, document] = await Promise.all([scene.objects(), scene.get()]);
  // A rule may have changed any object from what was written.
  const trusted = listed.length > MOST_ASKED && !listed.some(({ type }) => type === "rule");
  const written = new Map((trusted ? (document.objects as Parameters[]) : []).map((each) => [each.name, each]));
  const [brief, queue] = [new Set<string>(), new Queue()];
  const read = async ({ name, type }: (typeof listed)[number]) => {
    const plain = written.get(name);
    if (!isPlain(plain, type)) return (await queue.run(() => scene.object(name).get())).parameters as Parameters;
    brief.add(name);
    return { ...(type === "rigid" && { mode: "dynamic" }), ...plain, type };
  };
  const reports = await Promise.allSettled(listed.map(read));
  const objects = reports.flatMap((report) => (report.status === "fulfilled" ? [report.value] : []));
  return { objects, brief, settings: document.settings as Arguments | undefined };
}
