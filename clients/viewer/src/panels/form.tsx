/** A line for each parameter, with its key and its way back to the default, and a fold for each group. */
import { useComputed } from "@preact/signals";
import type { Arguments } from "topple-client";
import { Button } from "../controls/button.js";
import { Choice } from "../controls/choices.js";
import { stepOf, toggleKey, tracksOf } from "../editing/keys.js";
import { setParameter, startOf, type Update } from "../editing/parameters.js";
import { checkPaintable, isPaintable, isPins } from "../editing/weights.js";
import type { Row, Rows } from "../model.js";
import { step } from "../session/mirror.js";
import { formOf, isKeyable } from "../session/rows.js";
import { details } from "../session/selection.js";
import { equal, isMap, type Path, valueAt } from "../session/values.js";
import { brush, painted } from "../session/view.js";
import { reword } from "../wording.js";
import { Field } from "./fields.js";

/** What a form edits. */
export interface Subject {
  names: readonly string[];
  /** Of the one that is shown: as they are now, and as they were written. */
  values: Arguments;
  written?: Arguments;
  /** All of them, if there are several. */
  all: Arguments[];
  placeholders: Record<string, string>;
  disabled: boolean;
}

interface Props {
  subject: Subject;
  path: Path;
  row: Row;
}

/** Folds stay open from one object to the next. */
const openFolds = new Set([
  "shape",
  "pieces",
  "pieces glue",
  "clones",
  "material",
  "when",
  "limits",
  "motor",
  "spring",
]);

export const wordsOf = (path: Path) => path.join(" ").replaceAll("_", " ");
const helpOf = ({ help }: Row) => (help ? reword(help) : undefined);
const updater =
  ({ subject, path }: Props) =>
  (update: Update) =>
    setParameter(subject.names, path, update);

export function foldProps(name: string) {
  const onToggle = ({ currentTarget }: { currentTarget: HTMLDetailsElement }) =>
    openFolds[currentTarget.open ? "add" : "delete"](name);
  return { open: openFolds.has(name), onToggle };
}

function KeyButton({ subject, path }: Props) {
  const keys = tracksOf(subject.values)[path.join(".")];
  const steps = keys?.map(({ time }) => stepOf(time)) ?? [];
  const isHere = keys && steps.includes(step.value);
  const title = isHere ? "Remove this key" : "Set a key at this time";
  return (
    <Button
      class={keys ? "icon keyed" : "icon"}
      tabIndex={0}
      title={title}
      aria-label={`Key ${wordsOf(path)}`}
      aria-pressed={!!isHere}
      disabled={subject.disabled}
      action={() => toggleKey(subject.names, path)}
    >
      {isHere ? "◆" : "◇"}
    </Button>
  );
}

function ResetButton(props: Props) {
  const { subject, path, row } = props;
  const isSet =
    valueAt(subject.written, path) !== undefined &&
    !row.required &&
    !subject.disabled &&
    !tracksOf(subject.values)[path.join(".")];
  return (
    <Button
      class="icon reset"
      tabIndex={isSet ? 0 : -1}
      title="Back to the default"
      aria-label={`Reset ${wordsOf(path)}`}
      disabled={!isSet}
      action={() => updater(props)(() => undefined)}
    >
      ↺
    </Button>
  );
}

function PaintButton({ subject, path, row }: Props) {
  const isOn = useComputed(() => equal(painted.value, path)).value;
  if (subject.values.type !== "soft" || subject.all.length > 0 || !isPaintable(path, row)) return null;
  const action = () => {
    if (!isOn) checkPaintable(path, valueAt(subject.values, path));
    // The first stroke makes a fold of it.
    openFolds.add(wordsOf(path));
    brush.value = { ...brush.peek(), weight: isPins(path) ? 1 : 0 };
    painted.value = isOn ? undefined : [...path];
  };
  return (
    <Button aria-label={`Paint ${wordsOf(path)}`} aria-pressed={isOn} disabled={subject.disabled} action={action}>
      Paint
    </Button>
  );
}

function Line(props: Props & { form: Row }) {
  const { subject, path, row, form } = props;
  const shown = (object: Arguments) => valueAt(object, path) ?? (path.length > 1 ? row.default : undefined);
  const value = shown(subject.values);
  const isMixed = (pick = (each: unknown) => each) =>
    subject.all.some((object) => !equal(pick(shown(object)), pick(shown(subject.all[0]))));
  const unit = form.type === "rotation" ? "°" : form.unit;
  const isWide = !form.color && (!!form.width || form.type === "rotation");
  return (
    <div class={isWide ? "row wide" : "row"} title={helpOf(row)}>
      <span class="name">
        {wordsOf(path.slice(-1))} {unit && <small>{unit}</small>}
      </span>
      <span class="value">
        <Field
          row={form}
          label={wordsOf(path)}
          placeholder={subject.placeholders[path.join(".")]}
          disabled={subject.disabled}
          update={updater(props)}
          {...{ value, isMixed }}
        />
        <PaintButton {...props} />
      </span>
      {isKeyable(row) ? <KeyButton {...props} /> : <span />}
      <ResetButton {...props} />
    </div>
  );
}

/** The choice of a variant's type, together with any names that may stand in its place. */
function TypeChoice(props: Props) {
  const { subject, path, row } = props;
  const forms = row.forms ?? [row];
  const [names, types] = [
    forms.flatMap(({ choices }) => choices ?? []),
    forms.flatMap(({ variants }) => Object.keys(variants ?? {})),
  ];
  const value = valueAt(subject.values, path);
  const commit = (type: string) => {
    const given = types.includes(type) ? { type, ...startOf(type, details.peek()?.meshes) } : type || undefined;
    return updater(props)(() => given);
  };
  const choices = [
    ...(row.default == null && !row.required ? [["", "none"] as [string, string]] : []),
    ...names,
    ...types,
  ];
  return (
    <Choice
      value={String((isMap(value) ? value.type : value) ?? "")}
      disabled={subject.disabled}
      aria-label={wordsOf(path)}
      {...{ choices, commit }}
    />
  );
}

function Variant(props: Props & { form: Row }) {
  const { subject, path, row, form } = props;
  const type = valueAt(subject.values, [...path, "type"]);
  const isShared = subject.all.every((object) => valueAt(object, [...path, "type"]) === type);
  return (
    <>
      <div class="row" title={helpOf(row)}>
        <span class="name">{wordsOf(path.slice(-1))}</span>
        <span class="value">{isShared ? <TypeChoice {...props} /> : <span class="faint">mixed</span>}</span>
        <span />
        <ResetButton {...props} />
      </div>
      {isShared && (
        <div class="members" key={String(type)}>
          <Form subject={subject} path={path} rows={form.variants?.[String(type)]?.parameters ?? {}} />
        </div>
      )}
    </>
  );
}

/** A group that the daemon does not report is one that may be left out, such as `pieces`. */
function Group(props: Props & { form: Row }) {
  const { subject, path, row, form } = props;
  const name = wordsOf(path);
  const isAbsent = !!subject.written && valueAt(subject.values, path) === undefined;
  const add = async () => {
    openFolds.add(name);
    await updater(props)((old) => old ?? startOf(path[path.length - 1]));
  };
  return (
    <div class="group" title={helpOf(row)}>
      <details {...foldProps(name)} {...(isAbsent && { open: false })}>
        <summary
          onClick={(event) => isAbsent && event.preventDefault()}
          tabIndex={isAbsent ? -1 : 0}
          class={isAbsent ? "absent" : undefined}
        >
          {wordsOf(path.slice(-1))}
        </summary>
        <div class="members">{!isAbsent && <Form subject={subject} path={path} rows={form.parameters ?? {}} />}</div>
      </details>
      <span class="corner">
        <PaintButton {...props} />
        {isAbsent ? (
          <Button aria-label={`Add ${name}`} disabled={subject.disabled} action={add}>
            Add
          </Button>
        ) : (
          <ResetButton {...props} />
        )}
      </span>
    </div>
  );
}

function Parameter(props: Props) {
  const form = formOf(props.row, valueAt(props.subject.values, props.path));
  if ((props.row.forms ?? [props.row]).some(({ variants }) => variants)) return <Variant {...props} form={form} />;
  return form.type === "group" && form.parameters ? <Group {...props} form={form} /> : <Line {...props} form={form} />;
}

export function Form({ subject, rows, path = [] }: { subject: Subject; rows: Rows; path?: Path }) {
  return (
    <>
      {Object.entries(rows).map(([name, row]) => (
        <Parameter key={name} subject={subject} path={[...path, name]} row={row} />
      ))}
    </>
  );
}
