/** Parameters as plain, unchanging values. */
import { Euler, MathUtils, Quaternion } from "three";
import type { Arguments, Vector } from "topple-client";
import type { Rotation } from "../model.js";

export type Path = readonly string[];

export function isMap(value: unknown): value is Arguments {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !ArrayBuffer.isView(value);
}

export const membersIn = (...maps: Arguments[]) => [...new Set(maps.flatMap(Object.keys))];

/** Nil is the same as nothing. */
export function equal(a: unknown, b: unknown): boolean {
  if (a === b || a == null || b == null) return (a ?? null) === (b ?? null);
  if (isMap(a) || isMap(b)) return isMap(a) && isMap(b) && membersIn(a, b).every((key) => equal(a[key], b[key]));
  if (typeof a !== "object" || typeof b !== "object") return false;
  const [first, second] = [a as unknown[], b as unknown[]];
  return first.length === second.length && first.every((item, i) => equal(item, second[i]));
}

export function valueAt(value: unknown, path: Path): unknown {
  return path.reduce((inner, key) => (isMap(inner) ? (inner[key] ?? undefined) : undefined), value);
}

/** A copy with those members changed, or taken out where they are undefined. */
export function withMembers(map: Arguments, changes: Arguments): Arguments {
  return Object.fromEntries(Object.entries({ ...map, ...changes }).filter(([, value]) => value != null));
}

/** One number may stand for all of a vector. */
export function numbersOf(value: unknown, width: number): number[] | undefined {
  if (typeof value === "number") return Array<number>(width).fill(value);
  return Array.isArray(value) && value.length === width ? value : undefined;
}

export function quaternionOf(rotation: Rotation = [0, 0, 0, 1]): Quaternion {
  if (Array.isArray(rotation)) return new Quaternion(...rotation).normalize();
  const [x, y, z] = rotation.degrees.map(MathUtils.degToRad);
  return new Quaternion().setFromEuler(new Euler(x, y, z, "ZYX"));
}

/** About the fixed X, Y and Z axes, also for a rotation that was given as a quaternion. */
export function degreesOf(rotation: Rotation = [0, 0, 0, 1]): Vector {
  if (!Array.isArray(rotation)) return rotation.degrees;
  const { x, y, z } = new Euler().setFromQuaternion(quaternionOf(rotation), "ZYX");
  return [x, y, z].map((angle) => Number(MathUtils.radToDeg(angle).toFixed(9)) + 0) as Vector;
}

export const toJson = (value: unknown, indent?: number) =>
  JSON.stringify(value, (_, each) => (each instanceof Uint8Array ? { base64: toBase64(each) } : each), indent);

function toBase64(bytes: Uint8Array): string {
  const PIECE = 3 * 4096;
  const pieces = [];
  for (let at = 0; at < bytes.length; at += PIECE)
    pieces.push(btoa(String.fromCharCode(...bytes.subarray(at, at + PIECE))));
  return pieces.join("");
}

export function fromJson(text: string): unknown {
  const bytes = (base64: string) => Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
  return JSON.parse(text, (_, each) => {
    if (typeof each === "number" && !Number.isFinite(each)) throw new Error("a number is too large");
    return isMap(each) && typeof each.base64 === "string" && Object.keys(each).length === 1 ? bytes(each.base64) : each;
  });
}
