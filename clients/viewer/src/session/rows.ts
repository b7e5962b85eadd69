/** Finds the row that describes a value. */
import type { Arguments } from "topple-client";
import type { Description, Row, Rows } from "../model.js";
import { isMap } from "./values.js";

const NO_ROWS: Rows = {};
const ANY: Row = { type: "any" };

export function rowsOf({ types }: Description, object: Arguments): Rows {
  const type = types[String(object.type ?? "rigid")];
  return ((object.clones ? type?.with_clones : undefined) ?? type)?.parameters ?? NO_ROWS;
}

export const groupOf = (parameters: Rows): Row => ({ type: "group", parameters });

const takesMap = ({ type }: Row) => ["group", "variant", "dictionary", "keys"].includes(type);

function fits(row: Row, value: unknown): boolean {
  if (isMap(value)) return takesMap(row) || row.type === "rotation";
  if (Array.isArray(value)) return row.type === "list" || row.type === "choices" || !!row.width;
  return (typeof value === "string" ? ["name", "mesh", "choice", "reference"] : ["real", "integer", "switch"]).includes(
    row.type,
  );
}

/** Of a row with several forms, the one that the value has, or else the first. */
export function formOf(row: Row, value: unknown): Row {
  if (!row.forms) return row;
  const form = (value == null ? undefined : row.forms.find((each) => fits(each, value))) ?? row.forms[0];
  return { ...row, forms: undefined, ...form, help: row.help, default: row.default, unit: form.unit ?? row.unit };
}

/** The rows of a map's members, if the daemon merges such a map member by member. */
export function memberRows(given: Row, value: unknown): ((key: string) => Row) | undefined {
  const row = formOf(given, value);
  if (!isMap(value) || !takesMap(row)) return undefined;
  if (row.type === "keys" || row.type === "dictionary") return () => row.item ?? ANY;
  const rows = (row.variants ? row.variants[String(value.type)] : row)?.parameters ?? NO_ROWS;
  return (key) => (Object.hasOwn(rows, key) ? rows[key] : ANY);
}

/** The same for values that are all maps of one kind. */
export function sharedRows(row: Row, ...values: unknown[]): ((key: string) => Row) | undefined {
  const [first] = values;
  const isVariant = formOf(row, first).type === "variant";
  const alike = values.every((value) => isMap(value) && (!isVariant || value.type === (first as Arguments).type));
  return alike ? memberRows(row, first) : undefined;
}

export const isKeyable = (row: Row) => !!(row.keys ?? row.forms?.some((form) => form.keys));
