/** The page's edits run one after another, each on what the one before has left. */
import { signal } from "@preact/signals";

let last: Promise<unknown> = Promise.resolve();
export const pendingEdits = signal(0);
/** Each sends what has been typed into a field and not yet entered. */
export const unsent = new Set<() => void>();

export function inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
  pendingEdits.value = pendingEdits.peek() + 1;
  const result = last.then(work).finally(() => pendingEdits.value--);
  last = result.catch(() => undefined);
  return result;
}

/** Resolves when the daemon has all that the user has typed or done. */
export async function finishEdits(): Promise<void> {
  for (const send of [...unsent]) send();
  await last;
}
