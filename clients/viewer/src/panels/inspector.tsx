/** The selected objects' parameters, or else the scene's settings. */
import { useComputed } from "@preact/signals";
import type { Arguments } from "topple-client";
import { Button } from "../controls/button.js";
import { TextField } from "../controls/text.js";
import { SETTINGS } from "../editing/draft.js";
import { changeInitialState, rename } from "../editing/editor.js";
import { duplicate, remove, triggerOf } from "../editing/objects.js";
import { rewriteObject } from "../editing/parameters.js";
import type { Parameters, Rows } from "../model.js";
import { baseColor } from "../session/colors.js";
import { description, sceneName } from "../session/connection.js";
import { loaded, mayEdit, namesRevision, objects, revision, settings } from "../session/mirror.js";
import { command } from "../session/playback.js";
import { rowsOf } from "../session/rows.js";
import { details, primary, selection, selectionNumber } from "../session/selection.js";
import { warnings } from "../session/troubles.js";
import { isMap, toJson } from "../session/values.js";
import { readJson } from "./fields.js";
import { foldProps, Form, type Subject } from "./form.js";

const POSE = ["position", "rotation", "scale", "color"];
/** What comes first, by kind or type. All else is under More. */
const FOREMOST: Record<string, string[]> = {
  rigid: [
    ...POSE,
    "mode",
    "shape",
    "mass",
    "density",
    "friction",
    "bounce",
    "initial_velocity",
    "trigger",
    "trigger_time",
    "pieces",
    "clones",
  ],
  soft: [
    ...POSE,
    "mode",
    "shape",
    "clones",
    "material",
    "mass",
    "pinned",
    "structural",
    "flexion",
    "pressure",
    "tear_length",
    "friction",
  ],
  chain: [...POSE, "count", "link_length", "link_mass", "direction", "start", "end"],
  particles: [...POSE, "count", "radius", "mass", "friction", "place"],
  joint: ["kind", "a", "b", "position", "axis", "limits", "motor", "spring", "break_force", "break_torque"],
  field: ["kind", "position", "rotation", "strength", "direction", "falloff", "affects"],
  wind: ["kind", "position", "rotation", "velocity", "turbulence", "falloff", "affects"],
  fluid: ["position", "color", "size", "depth", "density", "drag", "flow"],
  rule: ["when", "do", "once", "armed"],
  character: ["position", "color", "move", "radius", "height", "mass"],
};
/** These have places of their own. */
const ELSEWHERE = ["name", "type", "keys", "initial_state"];
const MOST_SUGGESTED = 200;
const LONGEST_JSON = 200_000;

/** Those that all the objects have, the foremost apart from the rest. */
function rowsFor(shown: Arguments, all: Arguments[]): [Rows, Rows] {
  const tables = [...new Set([shown, ...all].map((object) => rowsOf(description.value, object)))];
  const shared = Object.keys(tables[0]).filter(
    (key) => !ELSEWHERE.includes(key) && tables.every((table) => key in table),
  );
  const first = (FOREMOST[String(shown.kind)] ?? FOREMOST[String(shown.type)] ?? POSE).filter((key) =>
    shared.includes(key),
  );
  return [first, shared.filter((key) => !first.includes(key))].map((keys) =>
    Object.fromEntries(keys.map((key) => [key, tables[0][key]])),
  ) as [Rows, Rows];
}

/** `isSet` is known only of one object. */
function InitialState({ names, disabled, isSet }: { names: readonly string[]; disabled: boolean; isSet?: boolean }) {
  return (
    <div class="actions">
      <Button title="Make the present the start" disabled={disabled} action={() => changeInitialState(names, "set")}>
        Set initial state
      </Button>
      <Button
        title="Start from the position that was typed again"
        disabled={disabled || isSet === false}
        action={() => changeInitialState(names, "clear")}
      >
        Clear initial state
      </Button>
    </div>
  );
}

function Source({ name, written, disabled }: { name: string; written: Arguments; disabled: boolean }) {
  const text = `{\n${Object.entries(written)
    .map(([key, value]) => `  ${toJson(key)}: ${toJson(value)}`)
    .join(",\n")}\n}`;
  const commit = (typed: string) => {
    const given = readJson(typed, name);
    if (!isMap(given)) throw new Error(`${name}: that must be a map of parameters, in braces.`);
    return rewriteObject(name, written, given);
  };
  return (
    <details {...foldProps("JSON")}>
      <summary>As JSON</summary>
      {text.length > LONGEST_JSON ? (
        "Too long to show."
      ) : (
        <TextField multiline value={text} commit={commit} readOnly={disabled} aria-label="JSON" />
      )}
    </details>
  );
}

function ObjectNames() {
  const names = useComputed(() => (void namesRevision.value, [...objects.keys()].slice(0, MOST_SUGGESTED))).value;
  return (
    <datalist id="object-names">
      {names.map((name) => (
        <option key={name} value={name} />
      ))}
    </datalist>
  );
}

/** What an element weighs by its density, and the colour that the stage has chosen. */
function placeholdersOf(values: Arguments): Record<string, string> {
  const mass = details.value?.report?.mass;
  const masses = (Array.isArray(mass) ? mass : [mass]).filter((each) => typeof each === "number");
  const weight = details.value?.report?.parameters.pieces ? masses.reduce((a, b) => a + b, 0) : masses[0];
  const color = `#${baseColor(values as Parameters).getHexString()}`;
  return { color, ...(weight && { mass: `auto: ${Number(weight.toPrecision(4))}` }) };
}

function ObjectForm({ name }: { name: string }) {
  const [names, disabled] = [selection.value, !mayEdit.value];
  const mirrored = useComputed(() => (void revision.value, objects.get(primary.value ?? ""))).value;
  const trouble = useComputed(() => warnings.value.get(primary.value ?? "")?.text).value;
  const values = details.value?.report?.parameters ?? mirrored;
  if (!values) return null;
  const all =
    names.length > 1 ? (void revision.value, names.flatMap((each): Parameters | [] => objects.get(each) ?? [])) : [];
  const subject: Subject = {
    names,
    values,
    written: details.value?.written,
    all,
    placeholders: placeholdersOf(values),
    disabled,
  };
  const [foremost, rest] = rowsFor(values, all);
  const isSet = names.length === 1 && subject.written ? !!subject.written.initial_state : undefined;
  const commitName = (typed: string) => {
    if (typed.trim() === "") throw new Error("An object needs a name.");
    return rename(name, typed.trim());
  };
  const trigger = () => command((scene) => scene.batch(names.map(triggerOf)));
  return (
    <>
      <h2>
        {names.length > 1 ? (
          `${names.length} objects`
        ) : (
          <TextField value={name} commit={commitName} readOnly={disabled} aria-label="name" />
        )}
        {names.length === 1 && <small>{String(values.type)}</small>}
      </h2>
      {isSet && <p class="faint">It starts from an initial state, in place of its position and rotation.</p>}
      <Form subject={subject} rows={foremost} />
      <details {...foldProps("More")}>
        <summary>More</summary>
        <Form subject={subject} rows={rest} />
      </details>
      {names.length === 1 && subject.written && <Source name={name} written={subject.written} disabled={disabled} />}
      {"initial_state" in rowsOf(description.value, values) && <InitialState {...{ names, disabled, isSet }} />}
      <ObjectNames />
      <div class="footing">
        {trouble && <p class="trouble">⚠ {trouble}</p>}
        <div class="actions">
          <Button title="Ctrl+D" data-once disabled={disabled} action={() => duplicate(names)}>
            Duplicate
          </Button>
          <Button title="Delete" data-once disabled={disabled} action={() => remove(names)}>
            Remove
          </Button>
          {values.trigger !== undefined && (
            <Button title="Hand it to the simulation now, if it is waiting" disabled={disabled} action={trigger}>
              Trigger
            </Button>
          )}
        </div>
      </div>
    </>
  );
}

function SceneForm() {
  const [rows, disabled] = [description.value.settings, !mayEdit.value];
  const values = details.value?.settings ?? settings.value ?? {};
  const written = Object.fromEntries(
    Object.entries(values).filter(([key, value]) => toJson(value) !== toJson(rows[key]?.default)),
  );
  return (
    <>
      <h2>
        <span>{sceneName.value}</span> <small>scene</small>
      </h2>
      <Form subject={{ names: [SETTINGS], values, written, all: [], placeholders: {}, disabled }} rows={rows} />
      <InitialState names={[]} disabled={disabled} />
    </>
  );
}

export function Inspector() {
  const name = primary.value;
  return (
    <aside id="inspector" aria-label="Inspector" data-panel tabIndex={-1}>
      {loaded.value &&
        (name === undefined ? (
          <SceneForm key={sceneName.value} />
        ) : (
          <ObjectForm key={selectionNumber.value} name={name} />
        ))}
    </aside>
  );
}
