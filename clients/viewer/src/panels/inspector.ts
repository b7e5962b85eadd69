/** The right panel: the selected object's parameters, or else the scene's settings, edited live. */
import type { Arguments, Scene } from "topple-client";
import { byId, element } from "../dom.js";
import type { Description } from "../model.js";
import { attempt, button } from "../notices.js";
import type { Session } from "../session.js";
import { writing } from "./connection.js";
import { form } from "./form.js";

interface Subject {
  title: string;
  values: Arguments;
  build(edit: (action: () => Promise<unknown>) => void): HTMLElement[];
}

function initialStateButtons(scene: Scene, objects?: string[]): HTMLElement[] {
  return [
    button("Set initial state", () => scene.setInitialState(objects), { title: "Make the present the start" }),
    button("Clear initial state", () => scene.clearInitialState(objects), { title: "Go back to the authored start" }),
  ];
}

function objectSubject(scene: Scene, description: Description, name: string, values: Arguments): Subject {
  const object = scene.object(name);
  const type = description.types[String(values.type)];
  const rows = Object.entries(((values.clones ? type.with_clones : undefined) ?? type).parameters);
  const editable = Object.fromEntries(rows.filter(([key]) => key !== "name" && key !== "type"));
  const actions = [button("Remove", () => object.remove())];
  if ("trigger" in editable || "trigger_speed" in editable) actions.unshift(button("Trigger", () => object.trigger()));
  const initial = "initial_state" in editable ? initialStateButtons(scene, [name]) : [];
  return {
    title: name,
    values,
    build: (edit) => [
      element("div", { className: "actions" }, ...actions, ...initial),
      ...form(editable, values, (patch) => edit(() => object.set(patch))),
    ],
  };
}

function sceneSubject(scene: Scene, description: Description, values: Arguments): Subject {
  return {
    title: scene.name,
    values,
    build: (edit) => [
      element("div", { className: "actions" }, ...initialStateButtons(scene)),
      ...form(description.settings, values, (patch) => edit(() => scene.set(patch))),
    ],
  };
}

export function mountInspector(session: Session): void {
  const title = element("h2");
  const body = element("div");
  byId("inspector").append(title, writing(session, body));
  let shown = "";
  let typing = false;
  body.oninput = () => (typing = true);
  body.onchange = () => (typing = false);
  body.addEventListener("focusout", () => (typing = false));

  function subject(): Subject | undefined {
    const { scene, description, selection, settings } = session;
    if (!scene || !description) return undefined;
    const parameters = selection === undefined ? undefined : session.objects.get(selection);
    if (selection !== undefined && parameters) return objectSubject(scene, description, selection, parameters);
    return settings && sceneSubject(scene, description, settings);
  }

  // A refused edit is taken back by showing the daemon's values again.
  async function edit(action: () => Promise<unknown>): Promise<void> {
    if (await attempt(action)) return;
    shown = "";
    show();
  }

  function show(): void {
    const current = subject();
    const summary = JSON.stringify([current?.title, current?.values]);
    if (summary === shown || typing) return;
    shown = summary;
    const controls = () => [...body.querySelectorAll<HTMLElement>("input, select")];
    const focused = controls().indexOf(document.activeElement as HTMLElement);
    title.textContent = current?.title ?? "";
    body.replaceChildren(...(current?.build(edit) ?? []));
    controls()[focused]?.focus();
  }

  session.on("opened", () => (shown = ""));
  for (const event of ["opened", "selected", "change", "polled"] as const) session.on(event, show);
}
