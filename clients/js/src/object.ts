/** The calls on one object. Arguments and results are those of the protocol. */
import type { Scene } from "./scene.js";
import type { Channels } from "./state.js";
import type { Arguments, EditResult, Vector } from "./values.js";

export interface TextureData {
  image: string;
  uv_set?: number;
  wrap_u?: "repeat" | "clamp" | "mirror";
  wrap_v?: "repeat" | "clamp" | "mirror";
  nearest?: boolean;
  mipmaps?: boolean;
  offset?: [number, number];
  scale?: [number, number];
  rotation?: number;
  strength?: number;
}

export interface MaterialData {
  name: string;
  /** sRGB, as is `emissive`. */
  color: Vector;
  opacity: number;
  metallic: number;
  roughness: number;
  emissive: Vector;
  alpha_mode: "opaque" | "mask" | "blend";
  alpha_cutoff?: number;
  double_sided: boolean;
  /** False if it keeps its colour on an object that has one. */
  tinted?: boolean;
  color_texture?: TextureData;
  metallic_roughness_texture?: TextureData;
  normal_texture?: TextureData;
  occlusion_texture?: TextureData;
  emissive_texture?: TextureData;
}

type UvSet = "" | "_1" | "_2" | "_3";

/** Each list of values is by point, unless its indices give the value of each corner of each face. */
export type MeshLook = { normals?: Vector[]; normal_indices?: number[] } & Partial<
  Record<`uvs${UvSet}`, [number, number][]> & Record<`uv_indices${UvSet}`, number[]>
>;

export interface MeshData extends MeshLook {
  points: Vector[];
  faces: number[][];
  lines?: number[][];
  /** sRGB, for each point. */
  colors?: Vector[];
  materials?: MaterialData[];
  /** Which of the materials each face has, or -1. Without it, all have the first. */
  face_materials?: number[];
}

/** How a render mesh follows a soft body's points. */
export interface Cage {
  points: Vector[];
  triangles: number[];
  /** For each point of the render mesh, three of the cage's and their weights. */
  corners: Vector[];
  weights: Vector[];
}

export interface Geometry {
  meshes: MeshData[];
  /** The mesh of each element, in the element's frame; null when the one mesh's points are the elements. */
  mesh_indices: number[] | null;
  /** By the names that textures use. */
  images?: Record<string, Uint8Array>;
  /** For each element. */
  scales?: Vector[];
  colors?: Vector[];
  cage?: Cage;
}

export interface ObjectReport extends Arguments {
  parameters: Arguments;
  element_count: number;
}

export class SceneObject {
  constructor(
    readonly scene: Scene,
    public name: string,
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

  remove(options: { if_present?: boolean } = {}): Promise<EditResult> {
    return this.#call("object.remove", options);
  }

  /** Gives it another name, wherever the scene uses it. This handle follows. */
  async rename(to: string): Promise<EditResult> {
    const result = await this.#call("object.rename", { to });
    this.name = to;
    return result;
  }

  place(values: Arguments): Promise<EditResult> {
    return this.#call("object.place", values);
  }

  push(values: {
    elements?: number[];
    impulse?: Vector;
    point?: Vector;
    angular_impulse?: Vector;
    only_grounded?: boolean;
  }) {
    return this.#call("object.push", values);
  }

  shoot(values: Arguments = {}): Promise<EditResult & { hit: boolean }> {
    return this.#call("object.shoot", values);
  }

  count(
    counter: string,
    values: Partial<Record<"by" | "to" | "min" | "max", number>> = {},
  ): Promise<EditResult & { value: number }> {
    return this.#call("object.count", { counter, ...values });
  }

  near(
    other: string,
    values: Partial<Record<"element" | "other_element" | "min" | "max", number>> = {},
  ): Promise<EditResult & { distance: number | null; other_element: number | null }> {
    return this.#call("object.near", { other, ...values });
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

  /** With `images` false, the bytes of images are left out. */
  geometry(kind: "render" | "collision" | "springs" = "render", images?: boolean): Promise<Geometry> {
    return this.#call("object.geometry", { kind, images });
  }

  async contacts(): Promise<Arguments[]> {
    return (await this.#call<{ contacts: Arguments[] }>("query.contacts")).contacts;
  }
}
