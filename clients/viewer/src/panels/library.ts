/** The left panel: the daemon's scenes, the open scene's objects, and the gallery of examples. */
import { goToScene } from "../address.js";
import { byId, element } from "../dom.js";
import { attempt, button } from "../notices.js";
import type { Session } from "../session.js";
import { writing } from "./connection.js";
import { acceptDrops, loadExample, loadFiles } from "./loading.js";

const MOST_LISTED = 200;

function entry(name: string, detail: string, current: boolean, action: () => unknown, title = name): HTMLElement {
  const made = button("", action, { className: "entry", ariaCurrent: String(current), title });
  made.append(element("span", {}, name), element("small", {}, detail));
  return made;
}

function section(title: string, ...children: HTMLElement[]): HTMLElement {
  return element("details", { open: true }, element("summary", {}, title), ...children);
}

function sceneList(session: Session): HTMLElement {
  const list = element("div", { id: "scenes" });
  let shown = "";
  session.on("polled", () => {
    // Rebuilding on every poll would swallow clicks.
    const summary = JSON.stringify([session.scene?.name, session.scenes.map(({ name, playing }) => [name, playing])]);
    if (summary === shown) return;
    shown = summary;
    const entries = session.scenes.map(({ name, playing }) =>
      entry(name, playing ? "playing" : "", name === session.scene?.name, () => goToScene(session, name)),
    );
    list.replaceChildren(...entries);
  });
  const picker = element("input", { type: "file", multiple: true, hidden: true });
  picker.onchange = () =>
    void attempt(() => loadFiles(session, [...(picker.files ?? [])])).then(() => (picker.value = ""));
  const open = button("Open a file…", () => picker.click(), { className: "entry" });
  return section("Scenes", list, writing(session, open, picker));
}

function outliner(session: Session): HTMLElement {
  const list = element("div", { id: "outliner" });
  const filter = element("input", { type: "search", placeholder: "Filter", ariaLabel: "Filter objects" });
  const show = () => {
    const found = [...session.objects].filter(([name]) => name.toLowerCase().includes(filter.value.toLowerCase()));
    const entries = found.slice(0, MOST_LISTED).map(([name, { type }]) => {
      const current = name === session.selection;
      return entry(name, type, current, () => session.select(current ? undefined : name));
    });
    list.replaceChildren(...entries, found.length > MOST_LISTED ? `and ${found.length - MOST_LISTED} more` : "");
  };
  filter.oninput = show;
  session.on("cleared", show);
  session.on("selected", show);
  session.on("change", ({ added, removed }) => added.length + removed.length > 0 && show());
  return section("Objects", filter, list);
}

function gallery(session: Session): HTMLElement {
  const list = element("div", { id: "gallery" });
  void attempt(async () => {
    const examples = (await (await fetch("/assets/examples.json")).json()) as { name: string; about: string }[];
    list.append(...examples.map(({ name, about }) => entry(name, "", false, () => loadExample(session, name), about)));
  });
  return section("Examples", writing(session, list));
}

export function mountLibrary(session: Session): void {
  byId("library").append(sceneList(session), outliner(session), gallery(session));
  acceptDrops(session);
}
