/** Makes the user's edits, and keeps the list of them that undo and redo go through. */
import { signal } from "@preact/signals";
import { ToppleError } from "topple-client";
import { attempt, notice, withdraw } from "../notices.js";
import { connected, copy, isWriter, poll, shared } from "../session/connection.js";
import { news, objects, step } from "../session/mirror.js";
import { rerun, reruns, seek, startAnew } from "../session/playback.js";
import { finishEdits, inTurn } from "../session/queue.js";
import { followRename, readDetails, select } from "../session/selection.js";
import { equal, toJson, withMembers } from "../session/values.js";
import { listed, reword } from "../wording.js";
import { type Changes, Draft, noteRename, SETTINGS } from "./draft.js";
import { revert } from "./revert.js";

const MOST_UNDONE = 500;

export interface Deed {
  label: string;
  changes: Changes;
  /** `strays` has the `do` of each rule that named `to` when there was no such object. Renaming back must leave those. */
  renamed?: { from: string; to: string; strays: [rule: string, calls: unknown][] };
  /** Edits with one of these, such as those of one drag, are undone together. */
  gesture?: object;
}

export const done = signal<readonly Deed[]>([]);
export const undone = signal<readonly Deed[]>([]);
/** Rises with each undo and redo, which may rewrite even the field that has the focus. */
export const rewinds = signal(0);

news.on("closed", () => (done.value = undone.value = []));

function newDraft(): Draft {
  const scene = shared.peek();
  if (!scene || !connected.peek()) throw new ToppleError("connection", "not connected");
  if (copy.peek()) throw new Error("This is your private copy. Rejoin the others to edit.");
  if (!isWriter.peek()) throw new Error("You may watch this scene, but not change it.");
  return new Draft(scene);
}

function offerStart(text: string): void {
  const before = reruns.peek();
  notice(text, {
    offer: { label: "Go to the start", action: () => seek(0) },
    holds: () => step.value > 0 && reruns.value === before,
  });
}

function tell(warning: string): void {
  if (!warning.includes("leaves simulated elements alone")) return notice(reword(warning));
  offerStart("That changes how the object starts, so it shows from the start.");
}

/** The daemon rewrites the `hold` of a joint that is moved, and an undo must bring back the old one. */
async function noteHolds(changes: Changes): Promise<void> {
  const held = [...changes].filter(([, { before, after }]) => before?.hold && after);
  if (held.length === 0) return;
  const present = newDraft();
  await present.load(held.map(([name]) => name));
  for (const [name, change] of held) change.after &&= withMembers(change.after, { hold: present.get(name)?.hold });
}

async function send(draft: Draft, label: string): Promise<Deed> {
  for (const warning of await draft.send()) tell(warning);
  const changes = draft.changes();
  // The edit is made, whatever becomes of these.
  await attempt(async () => {
    await noteHolds(changes);
    if (draft.needsRerun && !(await rerun(draft.scene)))
      offerStart("That acts from here on, so this run differs from a bake until you go to the start.");
  });
  return { label, changes };
}

function record(deed: Deed): void {
  if (deed.changes.size === 0 && !deed.renamed) return;
  const deeds = [...done.peek()];
  const last = deed.gesture && deeds.at(-1)?.gesture === deed.gesture ? deeds.pop() : undefined;
  for (const [name, { before, after }] of last?.changes ?? [])
    deed.changes.set(name, { before, after: deed.changes.has(name) ? deed.changes.get(name)?.after : after });
  done.value = [...deeds, deed].slice(-MOST_UNDONE);
  undone.value = [];
}

/** Runs `change` on the document as it is when its turn comes. It resolves once the page shows the outcome. */
export async function edit<Result>(label: string, change: (draft: Draft) => Promise<Result>, gesture?: object) {
  return inTurn(async () => {
    const draft = newDraft();
    const result = await change(draft);
    record({ ...(await send(draft, label)), gesture });
    return result;
  }).finally(readDetails);
}

async function sendRename(label: string, name: string, to: string, kept: [string, unknown][] = []): Promise<Deed> {
  const draft = newDraft();
  const [[from]] = await draft.require([name]);
  draft.calls.push({ method: "object.rename", arguments: { object: from, to } });
  const rules = [...objects.values()].flatMap(({ name, type }) => (type === "rule" && name !== from ? name : []));
  await draft.load(rules);
  const callsOf = (rule: string) => draft.get(draft.presentName(rule))?.do;
  const strays = rules.flatMap((rule): [string, unknown][] =>
    toJson(callsOf(rule) ?? []).includes(toJson(to)) ? [[rule, callsOf(rule)]] : [],
  );
  for (const [rule, calls] of kept)
    if (equal(callsOf(rule), calls))
      draft.calls.push({
        method: "object.set",
        arguments: { object: draft.presentName(rule), parameters: { do: calls } },
      });
  const deed = await send(draft, label);
  noteRename(from, to);
  followRename(from, to);
  return { ...deed, renamed: { from, to, strays } };
}

export async function rename(name: string, to: string): Promise<void> {
  if (to !== name) await inTurn(async () => record(await sendRename(`rename ${name}`, name, to))).finally(readDetails);
}

/** The daemon works out the change itself. The reset is part of the turn, or it would undo what the user does next. */
export async function changeInitialState(chosen: readonly string[], verb: "set" | "clear"): Promise<void> {
  await inTurn(async () => {
    const [before, after] = [newDraft(), newDraft()];
    const names = chosen.length > 0 ? chosen : [...objects.keys()];
    await before.load(names);
    const values = chosen.length > 0 ? { objects: chosen.map(before.presentName) } : {};
    for (const warning of (await before.scene.call(`scene.${verb}_initial_state`, values)).warnings ?? [])
      tell(warning);
    await after.load(names);
    for (const name of names.map(before.presentName)) before.set(name, after.get(name));
    record({ label: `${verb} initial state`, changes: before.changes() });
    await startAnew(before.scene).finally(poll);
  }).finally(readDetails);
}

async function takeBack({ label, changes, renamed }: Deed): Promise<Deed | undefined> {
  const draft = newDraft();
  if (renamed) {
    await draft.load([renamed.to]);
    if (draft.get(renamed.to)) return sendRename(label, renamed.to, renamed.from, renamed.strays);
    return void notice(`Someone has renamed or removed ${renamed.to} since, so that stays.`);
  }
  const kept = await revert(draft, changes);
  const deed = await send(draft, label);
  if (kept.length > 0) notice(`Someone has changed ${listed(kept)} since, so that stays.`);
  const names = [...deed.changes].flatMap(([name, { after }]) => (after && name !== SETTINGS ? [name] : []));
  const restored = names.filter((name) => !deed.changes.get(name)?.before);
  if (names.length > 0 || deed.changes.has(SETTINGS)) select(restored.length > 0 ? restored : names);
  return deed.changes.size > 0 ? deed : undefined;
}

async function rewind(from: typeof done, to: typeof done): Promise<void> {
  void finishEdits();
  await inTurn(async () => {
    const deeds = from.peek();
    if (deeds.length === 0) return;
    withdraw(({ error }) => !error);
    from.value = deeds.slice(0, -1);
    // One that the daemon refuses is dropped, or it would bar the way to all before it.
    const opposite = await takeBack(deeds[deeds.length - 1]).catch((error: unknown) => {
      if (!(error instanceof ToppleError) || ["connection", "timeout", "busy"].includes(error.code)) from.value = deeds;
      throw error;
    });
    if (opposite) to.value = [...to.peek(), opposite];
  }).finally(() => readDetails().then(() => rewinds.value++));
}

export const undo = () => rewind(done, undone);
export const redo = () => rewind(undone, done);
