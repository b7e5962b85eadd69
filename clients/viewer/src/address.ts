/** The page's address: `/scenes/NAME` names the scene, `#token=...` gives a token, and `?bare` hides the panels. */
import type { Session } from "./session.js";

const TOKEN_KEY = "topple-token";

export function addressedScene(): string | undefined {
  const name = /^\/scenes\/([^/]+)/.exec(location.pathname)?.[1];
  return name && decodeURIComponent(name);
}

export function rememberToken(token: string): void {
  sessionStorage.setItem(TOKEN_KEY, token);
}

/** A token in the fragment is moved to the tab's storage, so that it does not stay in the address bar. */
export function takeToken(): string | undefined {
  const given = /^#token=(.+)/.exec(location.hash)?.[1];
  if (given) {
    rememberToken(decodeURIComponent(given));
    history.replaceState(null, "", location.pathname + location.search);
  }
  return sessionStorage.getItem(TOKEN_KEY) ?? undefined;
}

export function goToScene(session: Session, name: string, how: "pushState" | "replaceState" = "pushState") {
  history[how](null, "", `/scenes/${encodeURIComponent(name)}${location.search}`);
  return session.open(name);
}
