/** What lies over the stage: the tools, and whatever the page has to say. */
import { useComputed } from "@preact/signals";
import { useLayoutEffect, useRef } from "preact/hooks";
import { rememberToken, takeToken } from "../address.js";
import { Button } from "../controls/button.js";
import { addPreset } from "../editing/objects.js";
import { handleState } from "../editing/poses.js";
import { PRESETS } from "../editing/presets.js";
import { isPins } from "../editing/weights.js";
import { dismiss, notices } from "../notices.js";
import { connected, copy, isOwner, open, problem, sceneName, summary } from "../session/connection.js";
import { loaded, mayEdit, namesRevision, objects } from "../session/mirror.js";
import { followed, people } from "../session/people.js";
import { playing, seek } from "../session/playback.js";
import { brush, dialog, painted, tool, TOOLS } from "../session/view.js";
import { colorOfWeight } from "../stage/brush.js";
import { wordsOf } from "./form.js";
import { KeyTools } from "./timeline.js";

const SHORTCUTS = { Move: "W", Turn: "E", Scale: "R" };

function TokenForm() {
  const token = useRef<HTMLInputElement>(null);
  function onSubmit(event: Event): void {
    event.preventDefault();
    rememberToken(token.current?.value.trim() ?? "");
    void open(sceneName.peek());
  }
  const reason = !takeToken()
    ? "This daemon needs a token."
    : /invitation/.test(problem.value?.message ?? "")
      ? "This link no longer works. Ask for a new one, or give a token."
      : "That token was refused.";
  return (
    <form id="banner" onSubmit={onSubmit}>
      {reason}
      <input
        ref={token}
        type="password"
        aria-label="Token"
        placeholder="Token"
        autocomplete="current-password"
        required
      />
      <button>Connect</button>
    </form>
  );
}

function Banner() {
  const isEmpty = useComputed(() => (void namesRevision.value, loaded.value && objects.size === 0)).value;
  const isListed = useComputed(() => !!summary.value).value;
  const leader = useComputed(() => people.value.find(({ key }) => key === followed.value)?.name).value;
  const say = (text: string, label?: string, action?: () => unknown) => (
    <p id="banner">
      {text} {action && <Button action={action}>{label}</Button>}
    </p>
  );
  if (problem.value?.code === "unauthorized") return <TokenForm />;
  if (problem.value)
    return say(
      problem.value.code === "connection" ? "The daemon cannot be reached. Trying again…" : problem.value.message,
    );
  if (!connected.value) return null;
  if (sceneName.value === undefined)
    return say(
      isOwner.value ? "Open a scene or an example under Scenes, or drop a file here." : "Open a scene under Scenes.",
    );
  if (!isListed) return say(`There is no scene named “${sceneName.value}”.`);
  if (copy.value) return say("This is your own copy. Rejoin to edit, and to see the others' edits.");
  if (leader !== undefined) return say(`You are following ${leader}.`, "Stop", () => (followed.value = undefined));
  if (isEmpty && mayEdit.value)
    return say("This scene is empty. Use Add, or drop a mesh here.", "Add a floor", () => addPreset(PRESETS.Rigid[0]));
  return null;
}

/** While a dialog is open they lie in the browser's top layer, or it would hide them. */
export function Notices() {
  const list = useRef<HTMLDivElement>(null);
  const isRaised = !!dialog.value && notices.value.length > 0;
  useLayoutEffect(() => void (isRaised && list.current?.showPopover()), [isRaised]);
  return (
    <div ref={list} id="notices" role="status" popover={isRaised ? "manual" : undefined}>
      {!isRaised && <Banner />}
      {notices.value.map((shown) => (
        <p key={shown} class={shown.error ? "notice error" : "notice"} onClick={() => dismiss(shown)}>
          {shown.text} {shown.offer && <Button action={shown.offer.action}>{shown.offer.label}</Button>}
        </p>
      ))}
    </div>
  );
}

function BrushTools({ path }: { path: string[] }) {
  const { radius, weight } = brush.value;
  const change = (changes: Partial<typeof brush.value>) => (brush.value = { ...brush.peek(), ...changes });
  const slider = (
    label: string,
    key: "radius" | "weight",
    range: { min: number; max: number; step: number; value: number },
  ) => (
    <label>
      {label}
      <input type="range" {...range} onInput={({ currentTarget }) => change({ [key]: currentTarget.valueAsNumber })} />
    </label>
  );
  return (
    <span class="tools">
      <span class="roomy">Drag to paint {wordsOf(path)}</span>
      <span class="dot" style={{ background: colorOfWeight(weight).getStyle() }} />
      {isPins(path)
        ? ["Unpin", "Pin"].map((label, value) => (
            <Button key={label} aria-pressed={weight === value} action={() => change({ weight: value })}>
              {label}
            </Button>
          ))
        : slider(`Weight ${weight.toFixed(2)}`, "weight", { min: 0, max: 1, step: 0.05, value: weight })}
      {slider("Size", "radius", { min: 4, max: 120, step: 1, value: radius })}
      <Button action={() => (painted.value = undefined)}>Done</Button>
    </span>
  );
}

export function Tools() {
  return (
    <div id="tools">
      {painted.value && <BrushTools path={painted.value} />}
      {handleState.value === "shown" && (
        <span class="tools">
          {TOOLS.map((each) => (
            <Button
              key={each}
              title={`${SHORTCUTS[each]}. Hold Shift to snap`}
              aria-pressed={tool.value === each}
              action={() => (tool.value = each)}
            >
              {each}
            </Button>
          ))}
        </span>
      )}
      {handleState.value === "away" && (
        <span class="tools worded">
          {playing.value ? "Drag to pull it." : "Play, and drag to pull it."} To place it,
          <Button action={() => seek(0)}>go to the start</Button>
        </span>
      )}
      <KeyTools />
    </div>
  );
}
