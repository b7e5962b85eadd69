// What the tests of the viewer share: daemons, pages, and short ways to use those as a person does.
import assert from "node:assert/strict";
import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { connect } from "../../clients/js/dist/index.js";
import { root, startBrowser, startDaemon, startFirefox } from "../../scripts/support/harness.mjs";

const PATIENCE = Number(process.env.TOPPLE_PATIENCE ?? 90_000);
/** With "firefox", all pages open in its windows. */
const BROWSER = process.env.TOPPLE_BROWSER ?? "chromium";
export const MARKUP = "<img src=x onerror=alert(1)>";

export const example = (name) => JSON.parse(readFileSync(join(root, "examples", `${name}.json`), "utf8"));

export function scratch(t) {
  const folder = mkdtempSync(join(tmpdir(), "topple-"));
  t.after(() => rmSync(folder, { recursive: true }));
  return folder;
}

export async function serve(t, flags = [], token = undefined) {
  const daemon = await startDaemon(...flags);
  const client = await connect(daemon.address, { token });
  t.after(() => (client.close(), daemon.stop()));
  return { daemon, client };
}

/** A daemon with one scene, "a". `written` gives an object as the document has it. */
export async function serveScene(t, document) {
  const { daemon, client } = await serve(t);
  const scene = client.scene("a");
  await scene.create(document);
  const written = async (name) => (await scene.get()).objects.find((each) => each.name === name);
  return { daemon, client, scene, written, url: `${daemon.url}/scenes/a` };
}

const browsers = new Map();
/** Playwright cannot follow Firefox's downloads, so they are taken from here. */
const downloads = mkdtempSync(join(tmpdir(), "topple-"));
after(() => rmSync(downloads, { recursive: true }));
after(() => Promise.all([...browsers.values()].map(async (browser) => (await browser).close())));

/**
 * A page that fails its test if it throws, opens a dialog, or asks for anything from elsewhere. Drawing in software is
 * most of a test's cost, so one of the panels alone goes without the `stage`.
 */
export async function visit(t, url, { browser = BROWSER, stage = true, width = 900, height = 560, ...options } = {}) {
  if (!browsers.has(browser))
    browsers.set(browser, browser === "firefox" ? startFirefox(BROWSER !== "firefox", downloads) : startBrowser());
  const secure = url.startsWith("https") && { ignoreHTTPSErrors: true };
  const page = await (await browsers.get(browser)).newPage({ viewport: { width, height }, ...secure, ...options });
  const faults = [];
  page.setDefaultTimeout(PATIENCE);
  page.on("pageerror", (error) => faults.push(error));
  page.on("dialog", (dialog) => (faults.push(dialog.message()), dialog.accept()));
  page.on("request", (request) => new URL(request.url()).origin === new URL(url).origin || faults.push(request.url()));
  if (!stage && browser === "chromium")
    await page.addInitScript(() => (HTMLCanvasElement.prototype.getContext = () => null));
  t.after(async () => {
    await page.context().close();
    assert.deepEqual(faults, []);
  });
  await page.goto(url);
  return page;
}

/** The colour in the middle of the stage. */
export async function middlePixel(page) {
  const data = (await page.locator("#stage").screenshot()).toString("base64");
  return page.evaluate(async (base64) => {
    const picture = await createImageBitmap(new Blob([Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0))]));
    const context = new OffscreenCanvas(1, 1).getContext("2d");
    context.drawImage(picture, -picture.width / 2, -picture.height / 2);
    const [red, green, blue] = context.getImageData(0, 0, 1, 1).data;
    return red > 2 * green ? "red" : green > 2 * red && green > 2 * blue ? "green" : "other";
  }, data);
}

/** Playwright's own waitForFunction needs eval, which the page's security policy forbids. */
export async function until(holds) {
  for (const deadline = Date.now() + PATIENCE; !(await holds()); await sleep(25)) {
    assert.ok(Date.now() < deadline, `timed out on ${holds}`);
  }
}

/** Waits until `read` gives that value. */
export async function becomes(read, expected) {
  let last;
  await until(async () => isDeepStrictEqual((last = await read()), expected)).catch((error) => {
    throw error instanceof assert.AssertionError
      ? new assert.AssertionError({ actual: last, expected, operator: "deepStrictEqual" })
      : error;
  });
}

export const field = (page, label) => page.locator(`[aria-label="${label}"]`);
export const shows = (page, label, value) => becomes(() => field(page, label).inputValue(), value);
export const press = (page, name) => page.getByRole("button", { name, exact: true }).first().click();
export const says = (page, words) => page.locator(".notice", { hasText: words }).first().waitFor();
export const listed = (page) => page.locator("#outliner .name").allTextContents();
export const focused = (page) => page.evaluate(() => document.activeElement.ariaLabel ?? document.activeElement.id);

/** Waits until a later step than that is drawn, for as long as the steps go on. */
export async function past(page, step) {
  const shown = async () => Number(await page.getAttribute("#stage", "data-step"));
  for (let last; (last = await shown()) <= step; await sleep(100)) await until(async () => (await shown()) > last);
}

export async function choose(page, menu, item) {
  await press(page, menu);
  await page.locator(":popover-open").getByText(item, { exact: true }).click();
}

export async function select(page, name, modifiers = []) {
  await page.locator("#outliner").getByText(name, { exact: true }).click({ modifiers });
  if (modifiers.length === 0) await shows(page, "name", name);
}

/** Clicks a field and types into it, key by key. `\t` and `\n` are Tab and Enter. */
export async function type(page, label, keys, delay = 0) {
  await field(page, label).click();
  await page.keyboard.press("ControlOrMeta+a");
  for (const key of keys) {
    await page.keyboard.press({ "\t": "Tab", "\n": "Enter", "\b": "Backspace" }[key] ?? key);
    await sleep(delay);
  }
}

/** `files` maps names to texts or lists of bytes, or is a list of such pairs. */
export function drop(page, files) {
  return page.evaluate(
    (pairs) => {
      const dataTransfer = new DataTransfer();
      for (const [name, text] of pairs)
        dataTransfer.items.add(new File([Array.isArray(text) ? Uint8Array.from(text) : text], name));
      dispatchEvent(new DragEvent("drop", { dataTransfer }));
    },
    Array.isArray(files) ? files : Object.entries(files),
  );
}

export async function drag(page, from, to) {
  await page.mouse.move(...from);
  await page.mouse.down();
  await page.mouse.move(...to, { steps: 3 });
  await page.mouse.up();
}

export async function middleOf(locator) {
  const { x, y, width, height } = await locator.boundingBox();
  return [x + width / 2, y + height / 2];
}

async function savedByFirefox(action) {
  await action();
  // An empty file holds the name while a second one fills.
  const isWhole = ([name, other]) =>
    name && !other && !name.endsWith(".part") && statSync(join(downloads, name)).size > 0;
  await until(() => isWhole(readdirSync(downloads)));
  const [name] = readdirSync(downloads);
  const bytes = readFileSync(join(downloads, name));
  rmSync(join(downloads, name));
  return { name, bytes };
}

export async function saved(page, action) {
  if (page.context().browser() === (await browsers.get("firefox"))) return savedByFirefox(action);
  const [download] = await Promise.all([page.waitForEvent("download"), action()]);
  return { name: download.suggestedFilename(), bytes: readFileSync(await download.path()) };
}
