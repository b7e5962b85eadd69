/** The places where one object names another. */
import type { Arguments } from "topple-client";
import type { Reference, Row } from "../model.js";
import { description } from "../session/connection.js";
import { groupOf, rowsOf } from "../session/rows.js";
import { isMap, withMembers } from "../session/values.js";

/** Gives the name to use instead, or nothing to let go of that object. */
type Renamer = (name: string) => string | undefined;

const LOST = Symbol("lost");

/** As in the daemon, a list loses the entry that names what is let go of, and a map goes as a whole unless it must be there. */
function rewrite(row: Row | undefined, value: unknown, rename: Renamer): unknown {
  if (row?.type === "reference" && value != null) {
    const reference = value as Reference;
    const name = rename(typeof reference === "string" ? reference : reference[0]);
    return name === undefined ? LOST : typeof reference === "string" ? name : [name, reference[1]];
  }
  if (row?.type === "list" && Array.isArray(value) && ["reference", "group"].includes(row.item?.type ?? ""))
    return value.map((item) => rewrite(row.item, item, rename)).filter((item) => item !== LOST);
  if (row?.type !== "group" || !isMap(value)) return value;
  const members = Object.entries(value).map(([key, member]) => [key, rewrite(row.parameters?.[key], member, rename)]);
  if (!row.required && members.some(([, member]) => member === LOST)) return LOST;
  return Object.fromEntries(members.filter(([, member]) => member !== LOST));
}

export function withReferences(object: Arguments, rename: Renamer): Arguments {
  let hasLost = false;
  const noting = (name: string) => rename(name) ?? void (hasLost = true);
  const row = { ...groupOf(rowsOf(description.peek(), object)), required: true };
  const rewritten = rewrite(row, object, noting) as Arguments;
  if (!hasLost) return rewritten;
  // Neither may go off by something else than it waited for.
  if (object.type === "rule") return withMembers(rewritten, { armed: false });
  return object.trigger === "field" && !rewritten.trigger_field
    ? withMembers(rewritten, { trigger: "command" })
    : rewritten;
}

export function referencesOf(object: Arguments): string[] {
  const names: string[] = [];
  withReferences(object, (name) => (names.push(name), name));
  return names;
}
