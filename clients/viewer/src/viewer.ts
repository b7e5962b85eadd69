/** Puts the viewer together. */
import { addressedScene, goToScene, takeToken } from "./address.js";
import { byId } from "./dom.js";
import { attempt } from "./notices.js";
import { mountConnection } from "./panels/connection.js";
import { mountInspector } from "./panels/inspector.js";
import { mountLibrary } from "./panels/library.js";
import { mountToolbar } from "./panels/toolbar.js";
import { mountTransport } from "./panels/transport.js";
import { Session } from "./session.js";
import { mountStage } from "./stage/stage.js";

const session = new Session(takeToken());
document.body.classList.toggle("bare", new URLSearchParams(location.search).has("bare"));

mountToolbar(session);
mountConnection(session);
mountLibrary(session);
mountInspector(session);
mountTransport(session);
// Without WebGL the panels still work, and a notice says what is missing.
void attempt(() => mountStage(session, byId("stage")));

session.on("opened", () => (document.title = session.scene ? `${session.scene.name} – Topple` : "Topple"));
session.on("polled", () => {
  if (!session.scene && session.scenes.length > 0) void goToScene(session, session.scenes[0].name, "replaceState");
});
addEventListener("popstate", () => void session.open(addressedScene()));
void session.open(addressedScene());
