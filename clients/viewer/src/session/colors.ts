/** The colour that an object has, and the one that a new object gets. */
import * as three from "three";
import type { Vector } from "topple-client";
import type { Parameters } from "../model.js";

export const colors = (...styles: string[]) => styles.map((style) => new three.Color(style));
export const fromSrgb = (color: Vector) => new three.Color().setRGB(...color, three.SRGBColorSpace);

const PALETTE = colors("#e8604c", "#3f8fd2", "#f2a541", "#4fb286", "#9b6fd0", "#e27ba6", "#3fb5c4");
export const [SCENERY] = colors("#c3c8d0");

/** The object's own colour; or else grey for scenery and otherwise one picked by its name. */
export function baseColor(parameters: Parameters): three.Color {
  const { color } = parameters;
  const name = String(parameters.seed_name ?? parameters.name);
  if (color) return fromSrgb(color);
  if (parameters.mode === "static") return SCENERY;
  if (parameters.type === "fluid") return PALETTE[1];
  return PALETTE[[...name].reduce((sum, letter) => sum + letter.charCodeAt(0), 0) % PALETTE.length];
}

/** For a new object, so that it stands out from those that are there. */
export function rarestColor(others: Iterable<Parameters>): Vector {
  const counts = new Map(PALETTE.map((color) => [color.getHex(), 0]));
  for (const hex of [...others].filter(({ mode }) => mode).map((other) => baseColor(other).getHex()))
    if (counts.has(hex)) counts.set(hex, (counts.get(hex) as number) + 1);
  const [hex] = [...counts].reduce((rarest, each) => (each[1] < rarest[1] ? each : rarest));
  return [16, 8, 0].map((shift) => Number((((hex >> shift) & 255) / 255).toFixed(4))) as Vector;
}
