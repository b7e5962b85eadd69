/** Moves the focus between panels. */
import { panel } from "../session/view.js";

/** Shows a panel, and once it is there, puts the focus in it. */
export function focusOn(shown: (typeof panel)["value"], selector: string): void {
  if (shown !== "Inspector" || document.getElementById("inspector")?.offsetParent === null) panel.value = shown;
  // Preact draws in a microtask, which has been queued by now.
  queueMicrotask(() => document.querySelector<HTMLElement>(selector)?.focus());
}

export const focusInspector = () => focusOn("Inspector", "#inspector :is(input, select)");
