/** Menus and dialogs, on the browser's own, which give the focus back when they close. */
import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useRef } from "preact/hooks";
import { attempt } from "../notices.js";
import { dialog } from "../session/view.js";
import { Button } from "./button.js";

const MARGIN_PIXELS = 6;

export function Menu({ label, children, ...rest }: { label: string; class?: string; children: ComponentChildren }) {
  const [id, button, menu] = [useId(), useRef<HTMLButtonElement>(null), useRef<HTMLDivElement>(null)];
  const controls = () => [...(menu.current?.querySelectorAll<HTMLElement>("button, input, select") ?? [])];

  function place(): void {
    if (!button.current || !menu.current) return;
    const { left, bottom } = button.current.getBoundingClientRect();
    const style = { top: `${bottom + 2}px`, maxHeight: `${innerHeight - bottom - 2 * MARGIN_PIXELS}px` };
    Object.assign(menu.current.style, style, {
      left: `clamp(${MARGIN_PIXELS}px, ${left}px, 100vw - var(--width) - ${MARGIN_PIXELS}px)`,
    });
  }

  /** The arrows pass over a list of choices, which Enter opens. */
  function onKeyDown(event: KeyboardEvent): void {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const all = controls();
    const at = all.indexOf(event.target as HTMLElement);
    const following = [...all.slice(at + 1), ...all.slice(0, at + 1)];
    const moves: Record<string, HTMLElement | undefined> = {
      ArrowDown: following[0],
      ArrowUp: all.at(at - 1),
      Home: all[0],
      End: all.at(-1),
    };
    const startsWithKey = (control: HTMLElement) =>
      (control.closest("label") ?? control).textContent?.trim()[0]?.toLowerCase() === event.key.toLowerCase();
    const next =
      moves[event.key] ?? (event.target instanceof HTMLSelectElement ? undefined : following.find(startsWithKey));
    if (!next) return;
    event.preventDefault();
    next.focus();
  }

  return (
    <>
      <button ref={button} type="button" popovertarget={id} onClick={place} aria-haspopup="true">
        {label}
      </button>
      <div
        ref={menu}
        id={id}
        popover="auto"
        aria-label={`${label} menu`}
        // The event that follows the opening may come after the next key.
        onBeforeToggle={() => controls().forEach((control, i) => (control.autofocus = i === 0))}
        onClickCapture={({ target }) =>
          (target as Element).closest("button:not([aria-disabled=true])") && menu.current?.hidePopover()
        }
        onKeyDown={onKeyDown}
        {...rest}
      >
        {children}
      </div>
    </>
  );
}

export const closeDialog = () => void (dialog.value = undefined);

interface DialogProps {
  title: string;
  /** The label of the button that does `submit`, which Enter does too. */
  verb?: string;
  submit?(): unknown;
  isBusy?: boolean;
  closeLabel?: string;
  children: ComponentChildren;
}

export function Dialog({ title, verb, submit, isBusy, closeLabel = "Cancel", children }: DialogProps) {
  const element = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const shown = element.current;
    shown?.showModal();
    return () => shown?.close();
  }, []);
  function onSubmit(event: Event): void {
    event.preventDefault();
    if (submit && !isBusy) void attempt(submit, dialog);
  }
  return (
    <dialog ref={element} aria-label={title} onCancel={closeDialog}>
      <form onSubmit={onSubmit}>
        <h2>{title}</h2>
        {children}
        <div class="actions">
          <Button action={closeDialog}>{closeLabel}</Button>
          {verb && (
            <button class="primary" aria-disabled={isBusy}>
              {verb}
            </button>
          )}
        </div>
      </form>
    </dialog>
  );
}
