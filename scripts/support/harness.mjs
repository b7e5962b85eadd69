// Starts the daemons and the headless browser that scripts/screenshot and the tests drive.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import playwright from "playwright-core";

export const root = fileURLToPath(new URL("../..", import.meta.url));
export const binaries = resolve(process.env.TOPPLE_BIN ?? join(root, "build/bin"));

/** A daemon on a free port, unless the flags name one. `stop` fails if it does not end cleanly. */
export async function startDaemon(...flags) {
  const listen = flags.includes("--listen") ? [] : ["--listen", "127.0.0.1:0"];
  const child = spawn(join(binaries, "toppled"), [...listen, ...flags]);
  let log = "";
  child.stderr.on("data", (text) => (log += text));
  const ended = once(child, "close");
  const kill = () => child.kill();
  process.once("exit", kill);
  const [line] = await Promise.race([once(createInterface(child.stdout), "line"), ended]);
  if (typeof line !== "string") throw new Error(`toppled did not start: ${log}`);
  const address = line.replace("listening on ", "");
  async function stop() {
    process.off("exit", kill);
    kill();
    const [status, signal] = await ended;
    if (status !== 0) throw new Error(`toppled ended with ${status ?? signal}: ${log}`);
  }
  return { address, url: `http://${address}`, stop, log: () => log };
}

/** The program that a variable names, or else the first of these on the PATH. */
function findProgram(variable, ...names) {
  const onPath = (name) => process.env.PATH.split(delimiter).map((folder) => join(folder, name));
  const found = process.env[variable] ?? names.flatMap(onPath).find(existsSync);
  if (!found) throw new Error(`${names[0]} was not found: install it, or set ${variable}`);
  return found;
}

/**
 * The first two would start a renderer for each window's address bar. A second list replaces Playwright's own, so the rest
 * are those of it that matter here.
 */
const UNWANTED_FEATURES = [
  "WebUIOmniboxPopup",
  "WebUIOmniboxAimPopup",
  "AvoidUnnecessaryBeforeUnloadCheckSync",
  "DialMediaRouteProvider",
  "HttpsUpgrades",
  "MediaRouter",
  "PaintHolding",
];

/** Chromium. WebGL runs in software, so no graphics card is needed. */
export function startBrowser() {
  const args = ["--use-angle=swiftshader", "--enable-unsafe-swiftshader", "--disable-quic"];
  args.push(`--disable-features=${UNWANTED_FEATURES}`);
  return playwright.chromium.launch({ executablePath: findProgram("CHROMIUM", "chromium", "chromium-browser"), args });
}

/** A stock Firefox, driven by WebDriver BiDi. It has WebGL only in a window, which needs a display. */
export function startFirefox(headless, downloads) {
  const executablePath = findProgram("FIREFOX", "firefox-esr", "firefox");
  const firefoxUserPrefs = {
    "browser.download.folderList": 2,
    "browser.download.dir": downloads,
    "browser.download.useDownloadDir": true,
    "browser.download.alwaysOpenPanel": false,
  };
  return playwright._bidiFirefox.launch({ executablePath, headless, firefoxUserPrefs });
}

/** Waits until the viewer has drawn that step, with all its objects. */
export function drawn(page, step) {
  return page.waitForSelector(`#stage[data-step="${step}"][aria-busy="false"]`, { timeout: 120_000 });
}
