/** The parts of the daemon's answers that the viewer reads. */
import type { Arguments, Vector } from "topple-client";

/** A parameter, as `server.describe` gives it. */
export interface Row {
  type: string;
  help?: string;
  unit?: string;
  width?: number;
  color?: boolean;
  map?: boolean;
  choices?: string[];
  parameters?: Rows;
  variants?: Rows;
}

export type Rows = Record<string, Row>;

export interface Description {
  types: Record<string, { parameters: Rows; with_clones?: { parameters: Rows } }>;
  settings: Rows;
}

export type Rotation = [number, number, number, number] | { degrees: Vector };
export type Reference = string | [string, number];

export interface Shape {
  type: string;
  radius?: number;
  size?: number[];
}

/** What an object's `user.viewer` may ask of the viewer. */
export interface Hints {
  opacity?: number;
  coloring?: string;
  camera?: { position: Vector; target: Vector };
}

export interface Parameters extends Arguments {
  name: string;
  type: string;
  position?: Vector;
  rotation?: Rotation;
  color?: Vector;
  mode?: string;
  enabled?: boolean;
  debug?: boolean;
  shape?: Shape;
  keys?: Record<string, unknown>;
  user?: { viewer?: Hints } | null;
}

export function isVector(value: unknown): value is Vector {
  return Array.isArray(value) && value.length === 3 && value.every(Number.isFinite);
}
