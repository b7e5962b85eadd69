/** The calls on one object. Arguments and results are those of the protocol. */
import type { Scene } from "./scene.js";
import type { Channels } from "./state.js";
import type { Arguments, EditResult, Vector } from "./values.js";

export interface MeshData {
  points: Vector[];
  faces: number[][];
  lines?: number[][];
  /** sRGB, for each point. */
  colors?: Vector[];
}

export interface Geometry {
  meshes: MeshData[];
  /** The mesh of each element, in the element's frame; null when the one mesh's points are the elements. */
  mesh_indices: number[] | null;
}

export interface ObjectReport extends Arguments {
  parameters: Arguments;
  element_count: number;
}

export class SceneObject {
  constructor(
    readonly scene: Scene,
    readonly name: string,
  ) {}

  #call<Result = EditResult>(method: string, values: Arguments = {}): Promise<Result> {
    return this.scene.call<Result>(method, { object: this.name, ...values });
  }

  get(): Promise<ObjectReport> {
    return this.#call("object.get");
  }

  /** Merges parameters, at once or `over` so many steps. Null restores a default. */
  set(parameters: Arguments, over?: number): Promise<EditResult> {
    return this.#call("object.set", { parameters, over });
  }

  /** Its channels; by default the usual five. */
  async state(...channels: (keyof Channels)[]): Promise<Channels> {
    const chosen = channels.length > 0 ? channels : undefined;
    return (await this.scene.state({ objects: [this.name], channels: chosen })).objects[this.name];
  }

  remove(): Promise<EditResult> {
    return this.#call("object.remove");
  }

  place(values: Arguments): Promise<EditResult> {
    return this.#call("object.place", values);
  }

  push(values: { elements?: number[]; impulse?: Vector; point?: Vector; angular_impulse?: Vector }) {
    return this.#call("object.push", values);
  }

  trigger(elements?: number[]): Promise<EditResult> {
    return this.#call("object.trigger", { elements });
  }

  grab(values: { element?: number; point?: Vector; target: Vector }): Promise<EditResult> {
    return this.#call("object.grab", values);
  }

  release(): Promise<EditResult> {
    return this.#call("object.release");
  }

  geometry(kind: "render" | "collision" | "springs" = "render"): Promise<Geometry> {
    return this.#call("object.geometry", { kind });
  }

  async contacts(): Promise<Arguments[]> {
    return (await this.#call<{ contacts: Arguments[] }>("query.contacts")).contacts;
  }
}
