/** A text field that shows the daemon's value, and sends what was typed on Enter or on leaving it. */
import type { ComponentProps } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { rewinds } from "../editing/editor.js";
import { attempt } from "../notices.js";
import { unsent } from "../session/queue.js";

type Props = Pick<
  ComponentProps<"input">,
  "class" | "placeholder" | "readOnly" | "maxLength" | "inputMode" | "aria-label"
> & {
  value: string;
  /** Throws if the text will not do. */
  commit(text: string): unknown;
  multiline?: boolean;
};

/** Nothing rewrites it while it has the focus, but for the user's own Enter, Escape and undo. */
export function TextField({ value, commit, multiline, ...rest }: Props) {
  const field = useRef<HTMLInputElement>(null);
  const [, redraw] = useState({});
  const state = useRef({
    isDirty: false,
    pending: 0,
    mayRewrite: false,
    isRefused: false,
    rewinds: rewinds.value,
    commit,
  }).current;
  // A text that is edited as a whole is judged against what it was made from.
  if (!multiline || !state.isDirty) state.commit = commit;

  const send = useRef(async () => {
    if (!state.isDirty || !field.current) return;
    const [text, commitText] = [field.current.value, state.commit];
    setDirty(false);
    state.pending++;
    const isTaken = await attempt(() => commitText(text), state);
    state.pending--;
    state.isRefused = !isTaken;
    state.mayRewrite = isTaken;
    redraw({});
  }).current;

  function setDirty(isDirty: boolean): void {
    state.isDirty = isDirty;
    state.isRefused = state.mayRewrite = false;
    unsent[isDirty ? "add" : "delete"](send);
    field.current?.toggleAttribute("data-dirty", isDirty);
  }

  useLayoutEffect(() => {
    const input = field.current as HTMLInputElement;
    const hasFocus = document.activeElement === input;
    // A long text that was refused stays, to be corrected.
    const isKept = state.isRefused && (hasFocus || multiline);
    const isIdle = !state.isDirty && state.pending === 0;
    if (isIdle && ((!hasFocus && !isKept) || state.mayRewrite || state.rewinds !== rewinds.peek())) {
      const isAllSelected = hasFocus && input.selectionStart === 0 && input.selectionEnd === input.value.length;
      if (input.value !== value) input.value = value;
      if (isAllSelected) input.select();
      state.isRefused = state.mayRewrite = false;
    }
    state.rewinds = rewinds.peek();
    input.ariaInvalid = String(state.isRefused);
    input.toggleAttribute("data-stale", isIdle && !state.isRefused && input.value !== value);
  });
  useLayoutEffect(() => {
    const input = field.current;
    return () => void ((field.current = input), send());
  }, []);

  function onKeyDown(event: KeyboardEvent): void {
    if (event.isComposing) return;
    // At once, or whether the next key replaces the text would depend on when the daemon answers.
    if (event.key === "Enter" && !multiline) field.current?.select();
    if (event.key === "Enter" && (!multiline || event.ctrlKey || event.metaKey)) void send();
    if (event.key !== "Escape" || !(state.isDirty || state.isRefused)) return;
    event.preventDefault();
    setDirty(false);
    (field.current as HTMLInputElement).value = value;
    if (!multiline) field.current?.select();
    state.mayRewrite = true;
    redraw({});
  }

  function onBlur(): void {
    // Going to another window leaves a half-typed value as it is.
    if (document.activeElement === field.current && !document.hasFocus()) return;
    void send();
    redraw({});
  }

  const Tag = (multiline ? "textarea" : "input") as "input";
  return (
    <Tag
      ref={field}
      spellcheck={false}
      autocomplete="off"
      autocapitalize="off"
      onInput={() => setDirty(true)}
      onFocus={() => multiline || state.isDirty || field.current?.select()}
      onKeyDown={onKeyDown}
      onBlur={onBlur}
      {...rest}
    />
  );
}
