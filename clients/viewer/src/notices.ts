/** Messages over the stage, and the one way in which the user's actions report their failures. */
import type { EditResult } from "topple-client";
import { byId, element } from "./dom.js";

const SHOWN_MILLISECONDS = 8000;
const MOST_SHOWN = 4;

export function notice(text: string, className = ""): void {
  const shown = byId("notices").querySelectorAll(".notice");
  if (shown.length >= MOST_SHOWN) shown[0].remove();
  const message = element("p", { className: `notice ${className}`, onclick: () => message.remove() }, text);
  byId("notices").append(message);
  setTimeout(() => message.remove(), SHOWN_MILLISECONDS);
}

/** Runs an action, and shows its warnings or its error. Resolves to whether it succeeded. */
export async function attempt(action: () => unknown): Promise<boolean> {
  try {
    const result = (await action()) as Partial<EditResult> | undefined;
    for (const warning of result?.warnings ?? []) notice(warning);
    return true;
  } catch (error) {
    notice((error as Error).message, "error");
    return false;
  }
}

export function button(label: string, action: () => unknown, properties: Partial<HTMLButtonElement> = {}) {
  return element("button", { type: "button", onclick: () => void attempt(action), ...properties }, label);
}
