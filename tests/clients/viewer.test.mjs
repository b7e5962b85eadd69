// The viewer in headless Chromium, against real daemons.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { STATUSES } from "../../clients/js/dist/index.js";
import { binaries, drawn, root } from "../../scripts/support/harness.mjs";
import {
  becomes,
  choose,
  drop,
  MARKUP,
  middlePixel,
  past,
  press,
  scratch,
  select,
  serve,
  serveScene,
  shows,
  until,
  visit,
} from "./pages.mjs";

const spot = join(process.env.TOPPLE_DATA ?? join(root, "../shared/data"), "spot/spot_triangulated.obj");
const FLOATING_BOX = {
  settings: { gravity: [0, 0, 0] },
  objects: [{ name: "box", shape: { type: "box" }, color: [1, 0, 0] }],
};

/** scripts/cluster on a free port. `topple` runs a command against one of its paths. */
async function serveCluster(t) {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const address = `127.0.0.1:${probe.address().port}`;
  await once(probe.close(), "close");
  const folder = mkdtempSync(join(tmpdir(), "topple-"));
  const env = { ...process.env, TOPPLE_BIN: binaries, TOPPLE_DIR: folder, TOPPLE_LISTEN: address };
  const cluster = spawn(join(root, "scripts/cluster"), { env, stdio: ["ignore", "pipe", "inherit"] });
  const ended = once(cluster, "close");
  t.after(async () => {
    cluster.kill();
    await ended;
    rmSync(folder, { recursive: true });
  });
  await Promise.race([once(cluster.stdout, "data"), ended]);
  const server = (path) => `wss://${address}/${path}/ws`;
  const access = ["--token-file", "token", "--ca-file", "certificate.pem"];
  const topple = (path, ...words) =>
    execFileSync(join(binaries, "topple"), [...words, "--server", server(path), ...access], {
      cwd: folder,
      encoding: "utf8",
    });
  return { url: `https://${address}`, token: readFileSync(join(folder, "token"), "utf8").trim(), server, topple };
}

test("play, pause, step, scrub, reset and download the bake", async (t) => {
  const { daemon, client } = await serve(t);
  await client.scene("a").create({ objects: FLOATING_BOX.objects });
  const page = await visit(t, daemon.url);
  await drawn(page, 0);
  assert.equal(await middlePixel(page), "red");
  await page.click("#play");
  await past(page, 40);
  await page.click("#play:text('Pause')");
  await page.waitForSelector("#play:text('Play')");
  const [{ step, playing }] = await client.scenes();
  assert.equal(playing, false);
  await page.click("#step");
  await drawn(page, step + 1);
  assert.equal(await middlePixel(page), "other");
  await page.fill("#timeline", "7");
  await drawn(page, 7);
  await page.click("#reset");
  await drawn(page, 0);
  assert.equal(await middlePixel(page), "red");
  await choose(page, "File", "Bake an animation…");
  const [download] = await Promise.all([page.waitForEvent("download"), press(page, "Bake and download")]);
  assert.equal(readFileSync(await download.path()).toString("latin1", 0, 4), "glTF");
});

test("an edit and a drag in one page show in another", async (t) => {
  const { daemon, client } = await serve(t);
  const scene = client.scene("shared");
  await scene.create(FLOATING_BOX);
  const [one, other] = [await visit(t, daemon.url), await visit(t, daemon.url)];
  await one.getByLabel("substeps", { exact: true }).fill("7");
  await one.keyboard.press("Enter");
  await shows(other, "substeps", "7");

  for (const page of [one, other]) await select(page, "box");
  await one.getByLabel("color", { exact: true }).fill("#00ff00");
  await shows(other, "color", "#00ff00");
  await one.getByLabel("friction", { exact: true }).fill("-1");
  await one.keyboard.press("Enter");
  await one.waitForSelector(".notice.error:has-text('friction')");
  for (const page of [one, other]) await page.press("#outliner", "Escape");
  await scene.step();
  for (const page of [one, other]) await drawn(page, 1);
  await until(async () => (await middlePixel(other)) === "green");

  const { x, y, width, height } = await one.locator("#stage").boundingBox();
  await one.mouse.move(x + width / 2, y + height / 2);
  await one.mouse.down();
  await one.mouse.move(x + 2 * width, y + height / 2, { steps: 3 });
  let step;
  while ((await scene.object("box").state("position")).position[0] < 2) ({ step } = await scene.step(5));
  await one.mouse.up();
  await drawn(other, step);
  assert.equal(await middlePixel(other), "other");
});

test("colouring, overlays, triggering and the initial state", async (t) => {
  const { daemon, client } = await serve(t);
  const scene = client.scene("a");
  const box = {
    name: "box",
    shape: { type: "box" },
    color: [0, 1, 0],
    trigger: "command",
    initial_velocity: [1, 0, 0],
  };
  await scene.create({ ...FLOATING_BOX, objects: [box] });
  const page = await visit(t, daemon.url);
  await drawn(page, 0);
  const plain = await page.locator("#stage").screenshot();
  await press(page, "View");
  await page.getByLabel("hulls").check();
  await page.keyboard.press("Escape");
  await drawn(page, 0);
  assert.notDeepEqual(await page.locator("#stage").screenshot(), plain);

  await select(page, "box");
  await page.click("#inspector button:text-is('Trigger')");
  await until(async () => (await scene.events()).events.some(({ type }) => type === "trigger"));
  await scene.step(6);
  await press(page, "Set initial state");
  await until(async () => "initial_state" in (await scene.get()).objects[0]);
  await becomes(async () => (await client.scenes())[0].step, 0);
  await drawn(page, 0);
  assert.ok((await scene.object("box").state("position")).position[0] > 0.09);
  await page.press("#outliner", "Escape");
  await drawn(page, 0);
  await becomes(() => middlePixel(page), "green");
  await press(page, "View");
  await page.getByLabel("Colour by").selectOption("status");
  await page.keyboard.press("Escape");
  await scene.object("box").trigger();
  await scene.step();
  await drawn(page, 1);
  await becomes(() => middlePixel(page), "red");
});

test("a menu has the focus as it opens, and Escape closes it wherever the focus is", async (t) => {
  const { url } = await serveScene(t, FLOATING_BOX);
  const page = await visit(t, url, { stage: false });
  await select(page, "box");
  const button = page.getByRole("button", { name: "View", exact: true });
  const focusedAtOnce = await button.evaluate((own) => (own.click(), document.activeElement.textContent));
  assert.equal(focusedAtOnce, "Frame the selection");
  for (let i = 0; i < 4; i++) await page.keyboard.press("ArrowDown");
  assert.equal(await page.locator("label:has(:focus)").textContent(), "hulls");
  assert.equal(await page.getByLabel("Colour by").inputValue(), "object");
  await page.keyboard.press("j");
  assert.equal(await page.locator("label:has(:focus)").textContent(), "joints");
  await page.keyboard.press("Home");
  await page.keyboard.press("Shift+Tab");
  await page.keyboard.press("Escape");
  assert.equal(await page.locator(":popover-open").count(), 0);
  await shows(page, "name", "box");
});

test("what is pressed right after Set initial state comes after its reset", async (t) => {
  const { client, scene, url } = await serveScene(t, { objects: [{ ...FLOATING_BOX.objects[0], trigger: "command" }] });
  await scene.step(6);
  const page = await visit(t, url, { stage: false });
  await select(page, "box");
  await page.locator("button").evaluateAll((buttons) => {
    for (const text of ["Set initial state", "Trigger", "Step"])
      buttons.find(({ textContent }) => textContent === text).click();
  });
  await becomes(async () => (await client.scenes())[0].step, 1);
  assert.equal(STATUSES[(await scene.object("box").state("status")).status[0]], "simulated");
});

test("names stay text, and files and examples load", async (t) => {
  const { daemon, client } = await serve(t);
  await client.scene(MARKUP).create({ objects: [{ name: MARKUP, shape: { type: "box" } }] });
  const page = await visit(t, daemon.url);
  await page.locator("#outliner").getByText(MARKUP).click();
  await shows(page, "name", MARKUP);
  assert.equal(await page.locator("img[src=x]").count(), 0);

  const dropped = {
    "mine.json": JSON.stringify({
      meshes: { m: { file: "models/m.obj" } },
      objects: [{ name: "pyramid", mode: "static", shape: { type: "mesh", mesh: "m" } }],
    }),
    "m.obj": "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n",
  };
  await drop(page, dropped);
  await page.waitForSelector("#outliner >> text=pyramid");
  await select(page, "pyramid");
  await shows(page, "color", "#c3c8d0");
  await page.getByLabel("mode", { exact: true }).selectOption("animated");
  await shows(page, "color", "#f2a541");
  await page.click("[data-tab=Scenes]");
  await page.locator("#gallery").getByText("wall", { exact: true }).click();
  await page.waitForSelector("#outliner >> text=ball");
  assert.equal(page.url(), `${daemon.url}/scenes/wall`);
});

test("the page comes back after a restart, and a viewer token is read-only", async (t) => {
  const folder = scratch(t);
  for (const role of ["full", "viewer"]) writeFileSync(join(folder, role), `the ${role} token of this test`);
  const flags = ["--data", join(folder, "data"), "--token-file", join(folder, "full")];
  flags.push("--viewer-token-file", join(folder, "viewer"));
  const { daemon, client } = await serve(t, flags, "the full token of this test");
  await client.scene("kept").create(FLOATING_BOX);
  await client.scene("kept").step(5);
  const page = await visit(t, `${daemon.url}/scenes/kept`);
  await page.getByLabel("Token").fill("the viewer token of this test");
  await page.keyboard.press("Enter");
  await page.waitForSelector("#connection:text('Read-only')");
  await drawn(page, 5);
  assert.ok(await page.isDisabled("#play"));

  await daemon.stop();
  await page.waitForSelector("#connection:text('Disconnected')");
  const again = await serve(t, [...flags, "--listen", daemon.address], "the full token of this test");
  await again.client.scene("kept").step(3);
  await drawn(page, 8);
  assert.equal(await middlePixel(page), "red");

  await again.client.scene("kept").delete();
  await page.waitForSelector("#banner:has-text('no scene named')");
  await again.client.scene("kept").create(FLOATING_BOX);
  await drawn(page, 0);
});

test("through HAProxy, the page follows a scene that is moved to another daemon", async (t) => {
  const { url, token, server, topple } = await serveCluster(t);
  topple("scenes/roaming", "call", "scene.create", JSON.stringify({ scene: "roaming", document: FLOATING_BOX }));
  const page = await visit(t, `${url}/scenes/roaming#token=${token}`);
  await drawn(page, 0);
  await page.click("#step");
  await drawn(page, 1);

  const holders = () =>
    ["daemon1", "daemon2", "daemon3"].filter((name) => topple(`daemons/${name}`, "ls").includes("roaming"));
  const [source] = holders();
  const target = source === "daemon1" ? "daemon2" : "daemon1";
  const routing = ["--as", target, "--map", "scenes.map", "--haproxy", "haproxy.sock"];
  topple(`daemons/${source}`, "move", "roaming", "--to", server(`daemons/${target}`), ...routing);
  assert.deepEqual(holders(), [target]);
  topple(`daemons/${target}`, "set", "roaming", "box", "color=[0,1,0]");
  topple(`daemons/${target}`, "step", "roaming");
  await drawn(page, 2);
  assert.equal(await middlePixel(page), "green");
  await page.click("#step");
  await drawn(page, 3);
});

test("one of thousands of objects is drawn, picked, edited and removed", async (t) => {
  const { daemon, client } = await serve(t);
  const scene = client.scene("crowd");
  const specks = Array.from({ length: 2000 }, (_, i) => ({
    name: `speck${i}`,
    mode: "static",
    shape: { type: "box", size: [0.01, 0.01, 0.01] },
    position: [i, -9, 0],
  }));
  const user = { viewer: { camera: { position: [0, 0, 9], target: [0, 0, 0] } } };
  const slab = { name: "slab", shape: { type: "box", size: [5, 1, 1] }, position: [2, 0, 0], color: [1, 0, 0], user };
  await scene.create({ ...FLOATING_BOX, objects: [...specks, slab] });
  const page = await visit(t, daemon.url);
  await drawn(page, 0);
  assert.equal(await middlePixel(page), "red");
  await page.click("#stage");
  await shows(page, "name", "slab");
  await shows(page, "friction", "0.5");
  await page.click("#stage", { position: { x: 5, y: 5 } });
  await scene.object("slab").set({ color: [0, 1, 0] });
  await scene.object("speck0").remove();
  await scene.step();
  await drawn(page, 1);
  assert.equal(await middlePixel(page), "green");
  await scene.object("slab").set({ shape: { size: [1, 1, 1] } });
  await scene.step();
  await drawn(page, 2);
  assert.equal(await middlePixel(page), "other");
});

test("200 cows hit a wall, and a script changes gravity meanwhile", async (t) => {
  if (!existsSync(spot)) return t.skip("no third-party test data: set TOPPLE_DATA");
  const folder = scratch(t);
  copyFileSync(spot, join(folder, "spot_triangulated.obj"));
  copyFileSync(join(root, "tests/clients/herd.json"), join(folder, "herd.json"));
  const { daemon, client } = await serve(t, ["--threads", "2"]);
  const env = { ...process.env, TOPPLE_SERVER: daemon.address, PYTHONPATH: join(root, "clients/python") };
  const topple = (...words) => execFileSync(join(binaries, "topple"), words, { env });
  const scene = client.scene("herd");
  topple("load", join(folder, "herd.json"));
  const page = await visit(t, `${daemon.url}/scenes/herd`);
  await drawn(page, 0);
  const [before, start] = [await page.locator("#stage").screenshot(), await scene.state()];

  topple("play", "herd");
  await past(page, 90);
  assert.notDeepEqual(await page.locator("#stage").screenshot(), before);
  const { wall, cows } = (await scene.state()).objects;
  assert.equal(cows.status.length, 200);
  assert.ok(wall.position.filter((value, i) => Math.abs(value - start.objects.wall.position[i]) > 0.5).length > 100);

  const script = "import topple; topple.connect().scene('herd').set(gravity=[0, 9.81, 0])";
  execFileSync(process.env.PYTHON ?? "/usr/bin/python3", ["-c", script], { env });
  await past(page, (await scene.state()).step + 180);
  const heights = (await scene.state()).objects.cows.position.filter((_, i) => i % 3 === 1);
  assert.ok(Math.min(...heights) > 10);
});
