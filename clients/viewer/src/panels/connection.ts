/** Says whether the page is live, read-only or cut off, and asks for a token when the daemon wants one. */
import { addressedScene, rememberToken } from "../address.js";
import { byId, element } from "../dom.js";
import type { Session } from "../session.js";

function tokenForm(session: Session): HTMLFormElement {
  const token = element("input", {
    type: "password",
    ariaLabel: "Token",
    autocomplete: "current-password",
    required: true,
  });
  const onsubmit = (event: Event) => {
    event.preventDefault();
    rememberToken(token.value);
    void session.open(addressedScene(), token.value);
  };
  return element("form", { onsubmit }, "This daemon needs a token", token, element("button", {}, "Connect"));
}

function bannerText(session: Session): string {
  if (session.problem) return `${session.problem.message}${session.problem.code === "connection" ? ". Retrying…" : ""}`;
  if (!session.connected || session.streaming) return "";
  if (session.scene) return `There is no scene named "${session.scene.name}".`;
  return "No scenes yet. Pick an example, or drop a scene file here.";
}

export function mountConnection(session: Session): void {
  const badge = element("span", { id: "connection" }, "Connecting…");
  const banner = element("p", { id: "banner", hidden: true });
  const form = tokenForm(session);
  form.hidden = true;
  byId("toolbar").append(badge);
  byId("notices").append(banner, form);

  const showBanner = () => {
    banner.textContent = bannerText(session);
    banner.hidden = banner.textContent === "";
  };
  session.on("polled", showBanner);
  session.on("connection", () => {
    const [state, label] = session.writable
      ? ["live", "Live"]
      : session.connected
        ? ["read-only", "Read-only"]
        : ["lost", "Disconnected"];
    badge.dataset.state = state;
    badge.textContent = label;
    document.body.classList.toggle("lost", !session.connected);
    form.hidden = session.problem?.code !== "unauthorized";
    if (session.problem) showBanner();
  });
}

/** Groups controls that change the scene, which are disabled without a connection that may. */
export function writing(session: Session, ...controls: HTMLElement[]): HTMLFieldSetElement {
  const group = element("fieldset", { disabled: true }, ...controls);
  session.on("connection", () => (group.disabled = !session.writable));
  return group;
}
