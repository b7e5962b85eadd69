/** Materials, and the colours that elements take by their status, energy or sleep. */
import * as three from "three";
import { type Channels, type Status, STATUSES } from "topple-client";
import type { Parameters } from "../model.js";
import { colors, SCENERY } from "../session/colors.js";
import type { View } from "../session/view.js";
import type { Painter } from "./drawing.js";

const ENERGY_RAMP = colors("#27357e", "#2a9db5", "#f5d547", "#e2361f");
const [SLEEP_TINT] = colors("#2c3a66");
const STATUS_STYLES: Record<Status, string> = {
  waiting: "#f2c14e",
  simulated: "#e8604c",
  asleep: "#4a6fb5",
  returning: "#9b6fd0",
  animated: "#4fb286",
  static: "#c3c8d0",
  ghost: "#3fb5c4",
  supported: "#c9a26b",
  disabled: "#555555",
  out: "#222222",
};
const STATUS_COLORS = colors(...STATUSES.map((status) => STATUS_STYLES[status]));
const ASLEEP = STATUSES.indexOf("asleep");

export function surfaceMaterial(parameters: Parameters): three.MeshStandardMaterial {
  const hinted = parameters.user?.viewer?.opacity;
  const opacity = typeof hinted === "number" ? hinted : parameters.mode === "ghost" ? 0.25 : 1;
  return new three.MeshStandardMaterial({
    roughness: 0.55,
    opacity,
    transparent: opacity < 1,
    depthWrite: opacity >= 1,
  });
}

export function highestEnergy({ energy }: Channels): number {
  let highest = 0;
  for (const value of energy ?? []) highest = Math.max(highest, value);
  return highest;
}

export interface Look {
  /** Of each element, or one for all. */
  bases: three.Color[];
  /** Whether each element gets a shade of its own, which tells flush bricks apart. */
  varied: boolean;
  /** The colour of whoever has selected an element. */
  tintOf(element: number): three.Color | undefined;
  /** Another one whenever any of the above has changed. */
  stamp: object;
}

export function painter(look: Look, view: View, channels: Channels, energyScale: number): Painter {
  const { status, energy } = channels;
  const dimsSleepers = view.overlays.has("sleep");
  const paint: Painter = (element, color, own) => {
    const base = own ?? look.bases[element] ?? look.bases[0];
    if (view.coloring === "status" && status) color.copy(STATUS_COLORS[status[element]]);
    else if (view.coloring === "energy" && energy && base !== SCENERY) {
      const place = Math.sqrt(Math.min(energy[element] / (energyScale || 1), 0.999)) * (ENERGY_RAMP.length - 1);
      color.lerpColors(ENERGY_RAMP[Math.floor(place)], ENERGY_RAMP[Math.floor(place) + 1], place % 1);
    } else color.copy(base);
    if (look.varied && !own) color.multiplyScalar(1.1 - 0.4 * ((Math.abs(Math.sin(element + 0.3)) * 9173.7) % 1));
    if (dimsSleepers && status?.[element] === ASLEEP) color.lerp(SLEEP_TINT, 0.8);
    const tint = look.tintOf(element);
    return tint ? color.lerp(tint, 0.3) : color;
  };
  if (view.coloring === "object" && !dimsSleepers) paint.stamp = look.stamp;
  return paint;
}
