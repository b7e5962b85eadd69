/** The materials and images of meshes that have a look. */
import * as three from "three";
import type { Geometry, MaterialData, TextureData } from "topple-client";
import { fromSrgb } from "../session/colors.js";

const WRAPS = { repeat: three.RepeatWrapping, clamp: three.ClampToEdgeWrapping, mirror: three.MirroredRepeatWrapping };

const SLOTS = [
  "color_texture",
  "metallic_roughness_texture",
  "normal_texture",
  "occlusion_texture",
  "emissive_texture",
] as const;

/** The stage has no surroundings to reflect, in which a true metal would be black. */
const MOST_METALNESS = 0.5;

/** Holds a scene's images, so that each is fetched, decoded and uploaded once. */
export class Textures {
  #images = new Map<string, Promise<void>>();
  #sources = new Map<string, three.TextureSource<ImageBitmap>>();
  #textures = new Map<string, three.Texture>();

  /** Waits for the images that a geometry's materials use. `fetch` asks for it again with them, if any is new. */
  async load({ meshes }: Geometry, fetch: () => Promise<Geometry>): Promise<void> {
    const materials = meshes.flatMap(({ materials = [] }) => materials);
    const names = new Set(materials.flatMap((material) => SLOTS.flatMap((slot) => material[slot]?.image ?? [])));
    let fetching: Promise<Geometry> | undefined;
    for (const name of names)
      if (!this.#images.has(name)) this.#images.set(name, this.#decode(name, (fetching ??= fetch())));
    await Promise.all([...names].map(async (name) => this.#images.get(name)));
  }

  /** One that the browser cannot decode is not shown. */
  async #decode(name: string, fetching: Promise<Geometry>): Promise<void> {
    const bytes = (await fetching.catch(() => undefined))?.images?.[name];
    if (!bytes) return void this.#images.delete(name);
    const options = { premultiplyAlpha: "none", colorSpaceConversion: "none" } as const;
    const image = await createImageBitmap(new Blob([bytes.slice()]), options).catch(console.warn);
    if (image) this.#sources.set(name, new three.TextureSource(image));
  }

  clear(): void {
    this.#textures.forEach((texture) => texture.dispose());
    for (const map of [this.#images, this.#sources, this.#textures]) map.clear();
  }

  #texture(data: TextureData | undefined, colorSpace: three.ColorSpace = three.NoColorSpace): three.Texture | null {
    const source = data && this.#sources.get(data.image);
    if (!source) return null;
    const key = JSON.stringify([data, colorSpace]);
    const known = this.#textures.get(key);
    if (known) return known;
    const filter = data.nearest ? three.NearestFilter : three.LinearFilter;
    const texture = Object.assign(new three.Texture(), {
      source,
      colorSpace,
      flipY: false,
      channel: data.uv_set ?? 0,
      wrapS: WRAPS[data.wrap_u ?? "repeat"],
      wrapT: WRAPS[data.wrap_v ?? "repeat"],
      magFilter: filter,
      minFilter: data.mipmaps === false ? filter : three.LinearMipmapLinearFilter,
      rotation: data.rotation ?? 0,
      needsUpdate: true,
    });
    texture.offset.fromArray(data.offset ?? [0, 0]);
    texture.repeat.fromArray(data.scale ?? [1, 1]);
    this.#textures.set(key, texture);
    return texture;
  }

  /** Lays all of a material but its colour, which is painted on, over a plain one. */
  apply(data: MaterialData, material: three.MeshStandardMaterial): void {
    const [roughnessMap, strength] = [
      this.#texture(data.metallic_roughness_texture),
      data.normal_texture?.strength ?? 1,
    ];
    if (data.alpha_mode !== "opaque") material.opacity *= data.opacity;
    material.setValues({
      roughness: data.roughness,
      metalness: MOST_METALNESS * data.metallic,
      emissive: fromSrgb(data.emissive),
      transparent: material.transparent || data.alpha_mode === "blend",
      alphaTest: data.alpha_cutoff ?? 0,
      map: this.#texture(data.color_texture, three.SRGBColorSpace),
      emissiveMap: this.#texture(data.emissive_texture, three.SRGBColorSpace),
      roughnessMap,
      metalnessMap: roughnessMap,
      aoMap: this.#texture(data.occlusion_texture),
      aoMapIntensity: data.occlusion_texture?.strength ?? 1,
      normalMap: this.#texture(data.normal_texture),
      // V runs downward, so the tangents that three.js derives are mirrored.
      normalScale: new three.Vector2(strength, -strength),
    });
  }
}
