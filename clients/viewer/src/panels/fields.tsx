/** The control for one parameter, chosen by its row in `server.describe`. */
import { Choice, ColorField, colorOf, Switch } from "../controls/choices.js";
import { TextField } from "../controls/text.js";
import { readNumber, showNumber } from "../editing/numbers.js";
import type { Update } from "../editing/parameters.js";
import { AXES } from "../editing/patch.js";
import type { Reference, Rotation, Row } from "../model.js";
import { objects } from "../session/mirror.js";
import { details } from "../session/selection.js";
import { degreesOf, fromJson, numbersOf, toJson } from "../session/values.js";

/** Longer JSON, such as a list of points, is not worth editing as text. */
const LONGEST_JSON = 20_000;
const MIXED = "mixed";
const CALLS_EXAMPLE = `For example:
[{"method": "object.trigger", "arguments": {"object": "box"}},
{"method": "object.push", "arguments": {"object": "ball", "impulse": [0, 500, 0]}},
{"method": "object.set", "arguments": {"object": "wind", "parameters": {"enabled": false}}}]`;

export interface FieldProps {
  row: Row;
  /** Its path, in words. */
  label: string;
  value: unknown;
  /** Whether the selected objects differ in it, or in what `pick` takes from it. */
  isMixed(pick?: (value: unknown) => unknown): boolean;
  /** What holds while it is left out. */
  placeholder?: string;
  disabled: boolean;
  update(update: Update): Promise<void>;
}

const textProps = ({ label, disabled }: FieldProps) => ({ "aria-label": label, readOnly: disabled });
const controlProps = ({ label, disabled }: FieldProps) => ({ "aria-label": label, disabled });

/** A phone's keypad for decimals has no minus sign. */
const keypadFor = (row: Row) => ((row.minimum ?? -1) >= 0 ? "decimal" : "text");

function NumberField(props: FieldProps) {
  const { row, label, value, update } = props;
  const commit = (text: string) => {
    const number = readNumber(text, label, row);
    return update(() => number);
  };
  const mixed = props.isMixed();
  const placeholder = mixed ? MIXED : (props.placeholder ?? "not set");
  return (
    <TextField
      class="number"
      inputMode={keypadFor(row)}
      value={mixed ? "" : showNumber(value)}
      {...{ placeholder, commit }}
      {...textProps(props)}
    />
  );
}

/** Each box changes its own number of whatever the daemon holds by then. An empty one goes back to its default. */
function VectorField(props: FieldProps) {
  const { row, value, update } = props;
  const isRotation = row.type === "rotation";
  const width = isRotation ? 3 : (row.width as number);
  const numbers = (given: unknown) =>
    isRotation ? degreesOf((given ?? undefined) as Rotation) : numbersOf(given, width);
  const defaults = numbers(row.default) ?? Array<number>(width).fill(0);
  return defaults.map((fallback, axis) => {
    const label = `${props.label} ${AXES[axis] ?? axis}`;
    const commit = (text: string) => {
      const number = readNumber(text, label, row);
      if (number === undefined && row.required) throw new Error(`${label}: it needs a number.`);
      return update((old) => {
        if (number === undefined && old == null) return undefined;
        const changed = (numbers(old) ?? defaults).map((each, i) => (i === axis ? (number ?? fallback) : each));
        return isRotation ? { degrees: changed } : changed;
      });
    };
    const mixed = props.isMixed((each) => numbers(each)?.[axis]);
    const shown = { value: mixed ? "" : showNumber(numbers(value)?.[axis]), placeholder: mixed ? MIXED : AXES[axis] };
    return (
      <TextField
        key={axis}
        class="number"
        inputMode={keypadFor(row)}
        commit={commit}
        {...shown}
        {...textProps({ ...props, label })}
      />
    );
  });
}

/** A swatch cannot be empty, so a word says when its colour is not one that all the objects were given. */
function Swatch(props: FieldProps) {
  const { value, placeholder = "#808080", update } = props;
  const note = props.isMixed() ? MIXED : value == null && "auto";
  return (
    <>
      <ColorField
        value={(value as number[] | undefined) ?? colorOf(placeholder)}
        commit={(color) => update(() => color)}
        {...controlProps(props)}
      />
      {note && <small>{note}</small>}
    </>
  );
}

function ChoiceField(props: FieldProps & { choices: string[] }) {
  const value = props.isMixed() ? MIXED : String(props.value ?? "");
  const choices = [
    ...(value === MIXED ? [MIXED] : []),
    ...(props.row.default == null && !props.row.required ? [["", "none"] as [string, string]] : []),
    ...props.choices,
  ];
  return (
    <Choice
      value={value}
      choices={choices}
      commit={(chosen) => chosen === MIXED || props.update(() => chosen || undefined)}
      {...controlProps(props)}
    />
  );
}

function ChoicesField({ row, label, value, disabled, update }: FieldProps) {
  const listOf = (given: unknown) => (given ?? []) as string[];
  return row.choices?.map((choice) => {
    const commit = (on?: boolean) =>
      update((old) => row.choices?.filter((each) => (each === choice ? on : listOf(old).includes(each))));
    return (
      <label key={choice}>
        <Switch
          value={listOf(value).includes(choice)}
          commit={commit}
          disabled={disabled}
          aria-label={`${label} ${choice}`}
        />
        {choice}
      </label>
    );
  });
}

/** An element is written as `wall[3]`. */
function readReference(text: string): Reference {
  const [, name, element] = /^(.*)\[(\d+)\]$/.exec(text) ?? [];
  return name === undefined || objects.has(text) ? text : [name, Number(element)];
}

export function readJson(text: string, label: string): unknown {
  try {
    return fromJson(text);
  } catch (error) {
    throw new Error(`${label}: that is not JSON (${(error as Error).message}).`, { cause: error });
  }
}

/** A list may go without its brackets, and names in it without their quotes. */
function readList(text: string, label: string, { item }: Row): unknown {
  if (text.trim().startsWith("[")) return readJson(text, label);
  if (item?.type === "integer" && !item.width)
    return text.split(/[\s,;]+/).flatMap((word) => readNumber(word, label, item) ?? []);
  const isOfNames = item?.type === "name" || item?.type === "reference";
  if (!isOfNames || text.includes('"')) return readJson(`[${text}]`, label);
  return text.split(",").map((name) => (item.type === "name" ? name.trim() : readReference(name.trim())));
}

function WrittenField(props: FieldProps) {
  const { row, label, value, update } = props;
  const isName = row.type === "name" || row.type === "reference";
  const text =
    value == null ? "" : !isName ? toJson(value) : Array.isArray(value) ? `${value[0]}[${value[1]}]` : String(value);
  if (text.length > LONGEST_JSON) return <span class="faint">too long to show</span>;
  const read = (typed: string) =>
    row.type === "name"
      ? typed
      : row.type === "reference"
        ? readReference(typed)
        : row.type === "list"
          ? readList(typed, label, row)
          : readJson(typed, label);
  const commit = (typed: string) => {
    const given = typed.trim() === "" ? undefined : read(typed);
    return update(() => given);
  };
  const mixed = props.isMixed();
  if (label === "do" && !mixed) {
    const calls = text === "[]" ? "" : text.replaceAll(',{"method"', ',\n{"method"');
    return <TextField multiline value={calls} placeholder={CALLS_EXAMPLE} commit={commit} {...textProps(props)} />;
  }
  const list = row.type === "reference" ? "object-names" : undefined;
  return (
    <TextField
      value={mixed ? "" : text}
      placeholder={mixed ? MIXED : "none"}
      {...{ commit, list }}
      {...textProps(props)}
    />
  );
}

export function Field(props: FieldProps) {
  const { row, value, update } = props;
  if (row.color) return <Swatch {...props} />;
  if (row.width || row.type === "rotation") return <>{VectorField(props)}</>;
  if (row.type === "real" || row.type === "integer") return <NumberField {...props} />;
  if (row.type === "switch")
    return (
      <Switch
        value={props.isMixed() ? undefined : !!value}
        commit={(on) => update(() => on)}
        {...controlProps(props)}
      />
    );
  if (row.type === "choice") return <ChoiceField {...props} choices={row.choices ?? []} />;
  if (row.type === "mesh")
    return <ChoiceField {...props} choices={details.value?.meshes ?? (value ? [String(value)] : [])} />;
  return row.type === "choices" ? <>{ChoicesField(props)}</> : <WrittenField {...props} />;
}
