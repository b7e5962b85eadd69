/** Editors for parameters, made from their rows in `server.describe`. */
import { Euler, MathUtils, Quaternion, Vector3 } from "three";
import type { Arguments } from "topple-client";
import { element, select } from "../dom.js";
import type { Rotation, Row, Rows } from "../model.js";
import { attempt } from "../notices.js";

/** Sends a new value. Null restores the default. */
type Commit = (value: unknown) => void;

/** Longer JSON, such as a list of points, is not worth editing in a one-line field. */
const LONGEST_JSON = 2000;

/** Groups stay open across rebuilds, and from one object to the next. */
const openGroups = new Set(["shape"]);

const shortNumber = (value: unknown) => (typeof value === "number" ? String(Number(value.toPrecision(6))) : "");

function numberInputs(row: Row, value: unknown, commit: Commit): HTMLElement[] {
  const values = Array.from({ length: row.width || 1 }, (_, i): unknown => (Array.isArray(value) ? value[i] : value));
  return values.map((shown, i) => {
    const step = row.type === "integer" ? "1" : "any";
    const input = element("input", { type: "number", step, value: shortNumber(shown) });
    input.onchange = () => {
      // The other numbers go back exactly as they came, not as they are shown.
      const edited = values.map((other, k) => (k === i ? input.valueAsNumber : (other ?? 0)));
      commit(input.value === "" ? null : row.width ? edited : edited[0]);
    };
    return input;
  });
}

/** Degrees about the fixed X, Y and Z axes, also for a rotation that was given as a quaternion. */
function rotationInputs(value: Rotation, commit: Commit): HTMLElement[] {
  const angles = (quaternion: number[]) => new Euler().setFromQuaternion(new Quaternion(...quaternion), "ZYX");
  const degrees =
    "degrees" in value ? value.degrees : [...new Vector3().setFromEuler(angles(value))].map(MathUtils.radToDeg);
  return numberInputs({ type: "real", width: 3 }, degrees, (edited) => commit(edited && { degrees: edited }));
}

function colorInput(value: number[], commit: Commit): HTMLElement {
  const hex = value.map((share) =>
    Math.round(share * 255)
      .toString(16)
      .padStart(2, "0"),
  );
  const input = element("input", { type: "color", value: `#${hex.join("")}` });
  input.onchange = () => commit([1, 3, 5].map((at) => parseInt(input.value.slice(at, at + 2), 16) / 255));
  return input;
}

function textInput(text: string, parse: (text: string) => unknown, commit: Commit): HTMLElement {
  if (text.length > LONGEST_JSON) return element("input", { value: "(too long to edit here)", disabled: true });
  const input = element("input", { value: text, spellcheck: false });
  input.onchange = () => void attempt(() => commit(input.value === "" ? null : parse(input.value)));
  return input;
}

function editors(row: Row, value: unknown, commit: Commit): HTMLElement[] {
  // A parameter that takes a map is edited as a number while it is one.
  const isNumber = row.type === "real" || row.type === "integer" || (row.map && typeof value !== "object");
  if (row.color) return [colorInput((value ?? [0.5, 0.5, 0.5]) as number[], commit)];
  if (row.type === "rotation") return rotationInputs((value ?? [0, 0, 0, 1]) as Rotation, commit);
  if (isNumber) return numberInputs(row, value, commit);
  if (row.type === "switch")
    return [element("input", { type: "checkbox", checked: !!value, onchange: () => commit(!value) })];
  if (row.type === "choice") {
    const choices = [...(value == null ? [""] : []), ...(row.choices ?? [])];
    return [select(choices, String(value ?? ""), commit)];
  }
  if (row.type === "name" || row.type === "mesh") return [textInput(String(value ?? ""), String, commit)];
  return [textInput(value == null ? "" : JSON.stringify(value), JSON.parse, commit)];
}

function line(name: string, path: string, row: Row, controls: HTMLElement[]): HTMLElement {
  for (const control of controls) control.ariaLabel = path;
  const unit = row.type === "rotation" ? "°" : row.unit;
  const label = element("span", {}, unit ? `${name} (${unit})` : name);
  return element(
    "div",
    { className: "row", title: `${path}: ${row.help ?? ""}` },
    label,
    element("span", {}, ...controls),
  );
}

function group(name: string, path: string, row: Row, value: Arguments, commit: Commit): HTMLElement {
  const made = element("details", { open: openGroups.has(path) }, element("summary", { title: row.help ?? "" }, name));
  made.ontoggle = () => (made.open ? openGroups.add(path) : openGroups.delete(path));
  let members = row.parameters ?? {};
  if (row.type === "variant") {
    const choose = (type: string) => commit(type ? { type } : null);
    made.append(
      line("type", `${path}.type`, row, [
        select(["", ...Object.keys(row.variants ?? {})], String(value.type ?? ""), choose),
      ]),
    );
    members = row.variants?.[String(value.type)]?.parameters ?? {};
  }
  made.append(...form(members, value, commit, `${path}.`));
  return made;
}

/** An editor for each row. An edit commits a map with that one parameter, nested as deep as it lies. */
export function form(rows: Rows, values: Arguments, commit: (patch: Arguments) => void, prefix = ""): HTMLElement[] {
  return Object.entries(rows).map(([name, row]) => {
    const path = prefix + name;
    const commitOne = (value: unknown) => commit({ [name]: value });
    if (row.type !== "group" && row.type !== "variant")
      return line(name, path, row, editors(row, values[name], commitOne));
    return group(name, path, row, (values[name] ?? {}) as Arguments, commitOne);
  });
}
