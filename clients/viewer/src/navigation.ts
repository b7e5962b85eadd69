/** Which scene the page opens, and the browser's history of that. */
import { effect } from "@preact/signals";
import { addressedScene, pathOf } from "./address.js";
import { open, sceneName, scenes } from "./session/connection.js";
import { finishEdits } from "./session/queue.js";
import { dialog, panel } from "./session/view.js";

/** Until a scene has been shown, the front page stands for the first one. After that, Back must be able to reach it. */
let hasOpened = false;

async function show(name: string | undefined): Promise<void> {
  hasOpened ||= name !== undefined;
  await finishEdits();
  dialog.value = undefined;
  panel.value = name === undefined ? "Scenes" : "Objects";
  await open(name);
}

export async function goToScene(name: string | undefined, how: "pushState" | "replaceState" = "pushState") {
  if (name === sceneName.peek()) return void (panel.value = "Objects");
  history[how](null, "", `${pathOf(name) || "/"}${location.search}`);
  await show(name);
}

/** Call before making a scene, which the caller will open itself. */
export function stayOnFrontPage(): void {
  hasOpened = true;
}

export function followAddress(): void {
  addEventListener("popstate", () => void show(addressedScene()));
  effect(() => void (document.title = sceneName.value === undefined ? "Topple" : `${sceneName.value} – Topple`));
  void show(addressedScene());
  scenes.subscribe(([first]) => first && !hasOpened && void goToScene(first.name, "replaceState"));
}
