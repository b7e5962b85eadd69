/** What holds for the whole page: its keys, where the focus goes, double clicks, and leaving it. */
import { focusInspector, focusOn } from "./controls/focus.js";
import { redo, undo } from "./editing/editor.js";
import { duplicate, remove } from "./editing/objects.js";
import { attempt } from "./notices.js";
import { showShortcuts } from "./panels/shortcuts.js";
import { mayEdit, objects } from "./session/mirror.js";
import { mayControl, togglePlaying } from "./session/playback.js";
import { finishEdits, pendingEdits, unsent } from "./session/queue.js";
import { select, selection } from "./session/selection.js";
import { dialog, framing, painted, tool } from "./session/view.js";

const editing = (action: () => unknown) => () => mayEdit.peek() && action();

/** On the timeline, Delete is meant for keys. */
const removeSelected = editing(() => document.activeElement?.closest("#time") ?? remove(selection.peek()));

function leave(): void {
  if (painted.peek()) painted.value = undefined;
  else if (document.activeElement?.closest("#inspector")) focusOn("Objects", "#outliner");
  else select([]);
}

/** These work in a text field too, unless something has been typed there. */
const EVERYWHERE: Record<string, () => unknown> = {
  "ctrl z": editing(undo),
  "ctrl shift z": editing(redo),
  "ctrl y": editing(redo),
  "ctrl d": editing(() => duplicate(selection.peek())),
  escape: leave,
};

const OUTSIDE_FIELDS: Record<string, () => unknown> = {
  "ctrl a": () => select([...objects.keys()]),
  delete: removeSelected,
  backspace: removeSelected,
  "?": showShortcuts,
  "shift ?": showShortcuts,
  f2: focusInspector,
  f: () => (framing.value = { names: selection.peek() }),
  w: () => (tool.value = "Move"),
  e: () => (tool.value = "Turn"),
  r: () => (tool.value = "Scale"),
};

const TEXT = "textarea, input:not([type=checkbox], [type=range], [type=color])";
/** An open menu has the keys wherever the focus is, so that Escape always closes it. */
const isBarred = () => !!dialog.peek() || !!document.querySelector("[popover=auto]:popover-open");

/** No text starts with a space, so a field that is empty, or wholly selected, needs none. */
function isInText(target: Element): boolean {
  if (!target.matches(TEXT) || target.matches(".number:not([data-dirty])")) return false;
  const { selectionStart, selectionEnd, value } = target as HTMLInputElement;
  return selectionStart !== 0 || selectionEnd !== value.length;
}

/** Space plays wherever it is not part of a text. So Enter presses buttons and ticks boxes. */
function onSpace(event: KeyboardEvent): void {
  const target = event.target as Element;
  if (event.key !== " " || isBarred() || isInText(target)) return;
  event.preventDefault();
  if (event.type === "keydown" && !event.repeat && mayControl.peek()) void attempt(togglePlaying);
}

function onKey(event: KeyboardEvent): void {
  const target = event.target as HTMLElement;
  if (event.key === "Enter" && target.matches("[type=checkbox]") && !dialog.peek()) return target.click();
  if (event.defaultPrevented || event.altKey || isBarred() || target.matches("[data-dirty]")) return;
  const name = `${event.ctrlKey || event.metaKey ? "ctrl " : ""}${event.shiftKey ? "shift " : ""}${event.key?.toLowerCase()}`;
  const action = EVERYWHERE[name] ?? (target.matches(`${TEXT}, select`) ? undefined : OUTSIDE_FIELDS[name]);
  if (!action) return;
  event.preventDefault();
  void attempt(action);
}

/** When what has the focus goes away, it stays in its fold, on the timeline or in its panel, or else goes to the stage. */
function keepFocus(): void {
  let home: HTMLElement | null = null;
  let near: HTMLElement | null | undefined;
  let last: HTMLElement | undefined;
  addEventListener("focusin", ({ target }) => {
    last = target as HTMLElement;
    home = last.closest("[data-panel]") ?? home;
    near = last.closest(".group, #time")?.querySelector<HTMLElement>("summary, #timeline");
  });
  const isShown = (element?: HTMLElement | null) => !!element?.isConnected && element.getClientRects().length > 0;
  new MutationObserver(() => {
    if (!last || (document.activeElement !== document.body && document.activeElement !== last)) return;
    if (last.isConnected && !last.closest("[hidden]")) return;
    [near, home, ...document.querySelectorAll<HTMLElement>("#outliner, #stage")]
      .find(isShown)
      ?.focus({ preventScroll: true });
  }).observe(document.body, { childList: true, subtree: true, attributeFilter: ["hidden"] });
}

/** The second click of a double one must not land on whatever has taken the first one's place. */
function guardDoubleClicks(): void {
  let first: { control: Element | null } | undefined;
  const guard = (event: MouseEvent) => {
    const target = event.target as Element;
    const control = target.closest("label") ?? target.closest("button, input, select, summary, canvas, [role=option]");
    if (event.detail <= 1) return void (event.detail === 1 && (first = { control }));
    if (control === first?.control && !control?.matches("[data-once]")) return;
    event.preventDefault();
    event.stopPropagation();
  };
  for (const type of ["mousedown", "click"] as const) addEventListener(type, guard, { capture: true });
}

export function followInput(): void {
  for (const type of ["keydown", "keyup"] as const) addEventListener(type, onSpace, { capture: true });
  addEventListener("keydown", onKey);
  addEventListener("beforeunload", (event) => {
    if (unsent.size + pendingEdits.peek() === 0) return;
    void finishEdits();
    event.preventDefault();
  });
  keepFocus();
  guardDoubleClicks();
}
