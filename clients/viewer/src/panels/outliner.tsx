/** The list of the scene's objects. Only the lines in view exist, so it may be of any length. */
import { useComputed, useSignal } from "@preact/signals";
import { useLayoutEffect, useRef } from "preact/hooks";
import { focusInspector } from "../controls/focus.js";
import { loaded, namesRevision, objects } from "../session/mirror.js";
import { people } from "../session/people.js";
import { primary, select, selected, toggle } from "../session/selection.js";
import { warnings } from "../session/troubles.js";
import { framing } from "../session/view.js";

const SPARE_LINES = 8;

function Line({ name, index, choose }: { name: string; index: number; choose(event: MouseEvent): void }) {
  const trouble = warnings.value.get(name);
  const others = people.value.filter(({ selection }) => selection.includes(name));
  const onTick = (event: MouseEvent) => (event.stopPropagation(), toggle(name));
  return (
    <div
      role="option"
      id={`object-${index}`}
      aria-selected={selected.value.has(name)}
      style={{ "--index": index }}
      onClick={choose}
      onDblClick={() => (framing.value = { names: [name] })}
    >
      <span class="tick" aria-hidden onClick={onTick} />
      <span class="name">{name}</span>
      {trouble && (
        <span class="trouble" title={trouble.text}>
          ⚠ {trouble.word}
        </span>
      )}
      {others.map(({ key, name, color }) => (
        <span key={key} class="dot" title={`Selected by ${name}`} style={{ background: color }} />
      ))}
      <small>{objects.get(name)?.type}</small>
    </div>
  );
}

export function Outliner() {
  const list = useRef<HTMLDivElement>(null);
  const filter = useSignal("");
  const inView = useSignal({ first: 0, count: 0 });
  const names = useComputed(() => {
    const words = (void namesRevision.value, filter.value.trim().toLowerCase());
    return [...objects.keys()].filter((name) => !words || name.toLowerCase().includes(words));
  });
  const cursor = useComputed(() => (primary.value === undefined ? -1 : names.value.indexOf(primary.value)));
  /** Where a range that Shift makes starts. */
  const anchor = useRef<string>(undefined);

  const lineHeight = () => parseFloat(getComputedStyle(list.current as Element).getPropertyValue("--line"));
  function measure(): void {
    const { scrollTop, clientHeight } = list.current as HTMLElement;
    inView.value = { first: Math.floor(scrollTop / lineHeight()), count: Math.ceil(clientHeight / lineHeight()) };
  }
  useLayoutEffect(() => {
    const observer = new ResizeObserver(measure);
    observer.observe(list.current as Element);
    return () => observer.disconnect();
  }, []);
  useLayoutEffect(() => {
    const [element, top] = [list.current as HTMLElement, cursor.value * lineHeight()];
    if (top >= 0)
      element.scrollTop = Math.min(Math.max(element.scrollTop, top + lineHeight() - element.clientHeight), top);
  }, [primary.value, cursor.value < 0]);

  function choose(index: number, { shiftKey, ctrlKey, metaKey }: MouseEvent | KeyboardEvent): void {
    const all = names.peek();
    const name = all[Math.min(Math.max(index, 0), all.length - 1)];
    if (name === undefined) return;
    if (!shiftKey || !selected.peek().has(anchor.current ?? ""))
      anchor.current = shiftKey ? (primary.peek() ?? name) : name;
    if (ctrlKey || metaKey) return toggle(name);
    const [from, to] = [all.indexOf(anchor.current as string), all.indexOf(name)];
    select(from < 0 ? [name] : from <= to ? all.slice(from, to + 1) : all.slice(to, from + 1).reverse());
  }

  function onKeyDown(event: KeyboardEvent): void {
    const [at, page] = [cursor.peek(), inView.peek().count];
    const to = { ArrowDown: at + 1, ArrowUp: at - 1, PageDown: at + page, PageUp: at - page, Home: 0, End: Infinity }[
      event.key
    ];
    if (event.key === "Enter") focusInspector();
    else if (event.key === "a" && (event.ctrlKey || event.metaKey)) select(names.peek());
    else if (to !== undefined) choose(to, event);
    else return;
    event.preventDefault();
  }

  function onFilterKey(event: KeyboardEvent): void {
    if (event.key !== "Enter" && event.key !== "ArrowDown") return;
    event.preventDefault();
    choose(0, event);
    list.current?.focus();
  }

  const first = Math.max(inView.value.first - SPARE_LINES, 0);
  const shown = names.value.slice(first, first + inView.value.count + 2 * SPARE_LINES);
  return (
    <>
      <input
        type="search"
        placeholder={loaded.value ? `Filter ${objects.size} objects` : "Filter"}
        aria-label="Filter objects"
        onInput={({ currentTarget }) => (filter.value = currentTarget.value)}
        onKeyDown={onFilterKey}
      />
      <div
        ref={list}
        id="outliner"
        role="listbox"
        aria-label="Objects"
        aria-multiselectable
        aria-activedescendant={cursor.value < 0 ? undefined : `object-${cursor.value}`}
        tabIndex={0}
        data-panel
        onScroll={measure}
        onKeyDown={onKeyDown}
        onClick={({ target }) => (target as Element).closest("[role=option]") ?? select([])}
      >
        <div style={{ "--count": names.value.length }}>
          {shown.map((name, i) => (
            <Line key={name} name={name} index={first + i} choose={(event) => choose(first + i, event)} />
          ))}
        </div>
      </div>
    </>
  );
}
