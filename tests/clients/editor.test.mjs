// Building a shot in the page: adding, handles, keys, painting, files and bakes.
import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { drawn } from "../../scripts/support/harness.mjs";
import {
  becomes,
  choose,
  drag,
  drop,
  example,
  field,
  listed,
  middleOf,
  press,
  saved,
  says,
  scratch,
  select,
  serve,
  serveScene,
  shows,
  type,
  until,
  visit,
} from "./pages.mjs";

const tetrahedron = (size) =>
  `v 0 0 0\nv ${size} 0 0\nv 0 ${size} 0\nv 0 0 ${size}\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n`;
const PIXEL = [
  ...Buffer.from(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==",
    "base64",
  ),
];
const FACING = { viewer: { camera: { position: [0, 0, 6], target: [0, 0, 0] } } };
const WEIGHTLESS = { gravity: [0, 0, 0] };

async function offer(page, item, files) {
  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), choose(page, "File", item)]);
  await chooser.setFiles(files);
}

test("a shot of a ball, a breakable wall and a flag is built, downloaded, loaded again and baked", async (t) => {
  const { daemon, client } = await serve(t);
  const page = await visit(t, daemon.url, { stage: false });
  await choose(page, "File", "New scene…");
  await page.keyboard.type("shot\n");
  await press(page, "Add a floor");
  await shows(page, "name", "floor");
  for (const name of ["Breakable wall", "Flag", "Wind", "Ball"]) {
    await choose(page, "Add", name);
    await shows(page, "name", name.toLowerCase());
  }
  const colors = (await client.scene("shot").get()).objects.flatMap(({ color }) => (color ? String(color) : []));
  assert.equal(new Set(colors).size, 3);
  await type(page, "position x", "0\t1\t4\n");
  await type(page, "initial velocity z", "-15\n");
  const rock = `mtllib rock.mtl\nusemtl stone\nvt 0 0\n${tetrahedron(1).replace(/^f.*/gm, (face) => face.replace(/\d/g, "$&/1"))}`;
  await drop(page, { "rock.obj": rock, "rock.mtl": "newmtl stone\nmap_Kd maps/stone.png\n", "stone.png": PIXEL });
  await shows(page, "name", "rock");
  await select(page, "breakable wall");
  await type(page, "name", "wall\n");

  const file = await saved(page, () => choose(page, "File", "Download the scene"));
  await offer(page, "Open files…", { name: file.name, mimeType: "application/json", buffer: file.bytes });
  await page.waitForURL(/shot%202/);
  const [built, again] = await Promise.all(["shot", "shot 2"].map((name) => client.scene(name).get()));
  assert.deepEqual(again, built);
  assert.deepEqual(
    Object.values(again.images).map((bytes) => [...bytes]),
    [PIXEL],
  );
  await becomes(() => listed(page), ["floor", "wall", "flag", "wind", "ball", "rock"]);

  await choose(page, "File", "Bake an animation…");
  for (const [label, text] of [
    ["From (s)", "0,1"],
    ["To (s)", "1"],
    ["Frames a second", "10"],
  ])
    await page.getByLabel(label).fill(text);
  await field(page, "Format").selectOption("csv");
  const { name, bytes } = await saved(page, () => press(page, "Bake and download"));
  assert.equal(name, "shot 2.csv");
  const rows = bytes
    .toString()
    .trim()
    .split(/\r?\n/)
    .slice(1)
    .map((line) => line.split(","));
  const times = [...new Set(rows.map((row) => Number(Number(row[1]).toFixed(6))))];
  assert.deepEqual(times, [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1]);
  const poses = (object, frame) =>
    rows.filter((row) => row[2] === object && row[0] === rows.at(frame)[0]).map((row) => row.slice(4, 7).map(Number));
  const travels = (object) =>
    poses(object, -1).map((end, i) => Math.hypot(...end.map((value, axis) => value - poses(object, 0)[i][axis])));
  const wall = travels("wall");
  assert.ok(
    wall.length === 60 && Math.max(...wall) > 2 && Math.min(...wall) < Math.max(...wall) / 3,
    "the wall breaks",
  );
  assert.ok(
    Math.max(...travels("flag")) > 0.05 && Math.min(...travels("flag")) === 0,
    "the flag flies, and stays on its pins",
  );
  await becomes(async () => (await client.scenes()).map((scene) => scene.name), ["shot", "shot 2"]);
});

test("every type of object can be added, without a warning", async (t) => {
  const { client, scene, url } = await serveScene(t, {});
  const page = await visit(t, url, { stage: false });
  await page.waitForSelector("text=This scene is empty");
  const labels = (await page.locator("[aria-label='Add menu'] button").allTextContents()).filter(
    (label) => !label.endsWith("…"),
  );
  for (const label of labels) {
    if (label === "Joint") await select(page, "box");
    await choose(page, "Add", label);
    await shows(page, "name", label.toLowerCase());
  }
  const types = new Set((await scene.objects()).map(({ type }) => type));
  assert.deepEqual([...types].sort(), Object.keys((await client.call("server.describe")).types).sort());
  assert.deepEqual(
    (await page.locator(".notice").allTextContents()).filter((text) => !text.includes("WebGL")),
    [],
  );
});

test("handles move, turn and scale, and keys are set and moved on the timeline", async (t) => {
  const { scene, url, written } = await serveScene(t, {
    settings: WEIGHTLESS,
    objects: [{ name: "box", user: FACING }],
  });
  const page = await visit(t, url);
  await drawn(page, 0);
  await select(page, "box");
  const [x, y] = await middleOf(page.locator("#stage"));
  const value = async (key) => (await written("box"))[key];
  async function dragHandle(tool, from, to) {
    await press(page, tool);
    await drawn(page, (await scene.state()).step);
    await drag(page, [x + from[0], y + from[1]], [x + to[0], y + to[1]]);
  }
  const undo = async (key) => (await press(page, "Undo"), becomes(() => value(key), undefined));

  await dragHandle("Move", [40, 0], [100, 20]);
  await until(async () => (await value("position"))?.[0] > 0.5);
  assert.deepEqual((await value("position")).slice(1), [0, 0]);
  await undo("position");
  await dragHandle("Scale", [0, -40], [0, -80]);
  await becomes(async () => (await value("scale"))?.map(Math.round), [1, 2, 1]);
  await undo("scale");
  await dragHandle("Turn", [20, 0], [50, 0]);
  await until(async () => Math.abs((await value("rotation"))?.degrees[1]) > 10);
  await undo("rotation");
  await type(page, "rotation y", "720\n");
  await becomes(() => value("rotation"), { degrees: [0, 720, 0] });
  await dragHandle("Turn", [20, 0], [50, 0]);
  await until(async () => (await value("rotation")).degrees[1] !== 720);
  assert.ok(Math.abs((await value("rotation")).degrees[1] - 720) < 90, "whole turns stay");
  await press(page, "Undo");
  await undo("rotation");

  await field(page, "Key position").click();
  await becomes(() => value("mode"), "animated");
  await page.fill("#timeline", "60");
  await drawn(page, 60);
  await type(page, "position y", "2\n");
  const keys = async () => (await value("keys")).position.map(({ time, value }) => [time, value[1]]);
  await becomes(keys, [
    [0, 0],
    [1, 2],
  ]);
  const mark = await middleOf(page.locator(".mark[data-step='60']"));
  const { width } = await page.locator("#keys").boundingBox();
  await drag(page, mark, [mark[0] + width / 10, mark[1]]);
  await becomes(async () => (await keys())[1][0], 2);
  await until(async () => Math.abs(Number(await field(page, "position y").inputValue()) - 1) < 0.03);
  await page.click(".mark[data-step='120']");
  await type(page, "Key time", "0,5\n");
  await becomes(async () => (await keys())[1][0], 0.5);
  await drawn(page, 30);
  await page.locator(".mark").last().press("Delete");
  await becomes(keys, [[0, 0]]);
  await page.keyboard.press("Delete");
  await says(page, "box has no keys now");
  await page.keyboard.press("Delete");
  await type(page, "friction", "1\n");
  await becomes(() => value("friction"), 1);

  await scene.object("box").set({ initial_state: { position: [[0, 3, 0]] } });
  await page.waitForSelector("text=It starts from an initial state");
  await type(page, "position x", "1\n");
  await says(page, "the initial state that was set is gone");
});

test("pins and maps are painted on a soft body", async (t) => {
  const sheet = { type: "sheet", size: [4, 4], points: [5, 5] };
  const cloth = {
    name: "cloth",
    type: "soft",
    shape: sheet,
    rotation: { degrees: [90, 0, 0] },
    user: FACING,
    pinned: [0],
    tear_length: 2,
  };
  const { url, written } = await serveScene(t, { objects: [cloth] });
  const page = await visit(t, url);
  await select(page, "cloth");
  const middle = await middleOf(page.locator("#stage"));
  const dab = async (what) => {
    await field(page, `Paint ${what}`).click();
    await drawn(page, 0);
    await page.mouse.click(...middle);
  };
  await dab("pinned");
  await becomes(async () => (await written("cloth")).pinned, [0, 12]);
  await dab("tear length");
  await becomes(async () => (await written("cloth")).tear_length, {
    value: 2,
    map: Array.from({ length: 25 }, (_, i) => Number(i !== 12)),
  });
  await type(page, "shape points x", "3\n");
  await becomes(async () => (await written("cloth")).pinned, [0, 7]);
  assert.deepEqual(
    (await written("cloth")).tear_length.map,
    Array.from({ length: 15 }, (_, i) => Number(i !== 7)),
  );
  await field(page, "shape").selectOption("box");
  await says(page, "cloth has other points now");
  await becomes(async () => (await written("cloth")).tear_length, 2);
  for (let i = 0; i < 4; i++) await press(page, "Undo");
  await becomes(() => written("cloth"), cloth);

  await field(page, "Paint pinned").click();
  await drawn(page, 0);
  await page.mouse.move(...middle);
  await page.mouse.down();
  await page.mouse.move(middle[0] + 170, middle[1]);
  await page.mouse.up();
  await becomes(async () => (await written("cloth")).pinned, [0, 12, 13, 14]);
  await type(page, "pinned", "1 2, 3\n");
  await becomes(async () => (await written("cloth")).pinned, [1, 2, 3]);
  await type(page, "tear length", "0\n");
  await becomes(async () => (await written("cloth")).tear_length, 0);
  await field(page, "Paint tear length").click();
  await says(page, "Give tear length a value first");
});

test("files are found by their folders, and what is wrong with one is said in the page's words", async (t) => {
  const { daemon, client } = await serve(t);
  const page = await visit(t, daemon.url, { stage: false });
  await page.waitForSelector("#connection:text('Live')");
  const meshes = { a: { file: "a/part.obj" }, b: { file: "b/part.obj" } };
  const parts = JSON.stringify({
    meshes,
    objects: ["a", "b"].map((mesh) => ({ name: mesh, shape: { type: "mesh", mesh } })),
  });
  await drop(page, { "rocks.json": JSON.stringify({ meshes: { rock: { file: "rock.obj" } } }) });
  await says(page, "Choose rock.obj too.");
  await drop(page, {
    "typo.json":
      '{"objects": [\r\n  {"name": "a"},\r\n  {"name": "b", // a ball\r\n   "shape": {"type": "sphere",\r\n "radus": 1}}]}',
  });
  await says(page, /typo.json, line 5: b: shape: unknown parameter "radus"\. Did you mean "radius"\?/);
  for (const sizes of [[1], [1, 2]]) {
    await drop(page, [["parts.json", parts], ...sizes.map((size) => ["part.obj", tetrahedron(size)])]);
    await page.locator(".notice", { hasText: "several files called part.obj" }).click();
  }
  assert.deepEqual(await client.scenes(), []);

  const folder = scratch(t);
  for (const [path, text] of Object.entries({
    "parts.json": parts,
    "a/part.obj": tetrahedron(1),
    "b/part.obj": tetrahedron(2),
  })) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
  await offer(page, "Open a folder…", folder);
  await becomes(() => listed(page), ["a", "b"]);
  assert.deepEqual(
    Object.values((await client.scene("parts").get()).meshes).map(({ points }) => points[1][0]),
    [1, 2],
  );
});

test("scenes come and go, an example starts over, and Back takes one press", async (t) => {
  const { daemon, client } = await serve(t);
  const wall = client.scene("wall");
  await wall.create({ objects: example("wall").objects.filter(({ clones }) => !clones) });
  await wall.step(6000);
  await wall.play(0.1);
  const page = await visit(t, daemon.url, { stage: false });
  await until(async () => (await client.scenes()).some(({ step, playing }) => playing && step < 6000));

  await page.click("[data-tab=Scenes]");
  await page.locator("#gallery").getByText("wall", { exact: true }).click();
  await until(async () => (await listed(page)).includes("odd courses"));
  await page.click("[data-tab=Scenes]");
  await page.click("#scenes >> text=wall 2");
  await page.goBack();
  await becomes(() => listed(page), ["floor", "ball"]);

  await choose(page, "File", "Delete the scene…");
  await press(page, "Delete");
  await becomes(async () => (await client.scenes()).map(({ name }) => name), ["wall 2"]);
  await page.click("#scenes >> text=wall 2");
  await shows(page, "substeps", "4");
  await client.scene("wall 2").delete();
  await page.waitForSelector("#banner:has-text('no scene named')");
  assert.deepEqual([await listed(page), await page.textContent("#inspector")], [[], ""]);
  assert.ok(await page.isDisabled("#play"));
});

test("a scene is framed with its ground, and trouble shows at its object", async (t) => {
  const objects = [
    { name: "floor", mode: "static", shape: { type: "plane" } },
    { name: "die", position: [0, 0.01, 0], shape: { type: "box", size: 0.02 } },
    { name: "top", position: [0, 0.07, 0], shape: { type: "box", size: 0.1 }, density: 7800 },
  ];
  const { scene, url } = await serveScene(t, {
    settings: { max_substeps: 1 },
    objects: [objects[0], { name: "high", position: [0, 20, 0] }],
  });
  const page = await visit(t, url);
  await drawn(page, 0);
  await until(
    async () => Math.abs((await scene.players()).find(({ user }) => user)?.user.camera.target[1] - 10.25) < 0.1,
  );
  await scene.add(objects.slice(1));
  await scene.step(3);
  await page.waitForSelector("#markers :text('top: coarse')");
  await page.reload();
  await page.waitForSelector("#outliner [role=option]:has-text('top') .trouble");
  await scene.reset();
  await page.waitForSelector("#outliner .trouble", { state: "detached" });
});

test("a rule that cannot act says why", async (t) => {
  const { scene, url, written } = await serveScene(t, { objects: [{ name: "box" }] });
  const page = await visit(t, url, { stage: false });
  await select(page, "box");
  await choose(page, "Add", "Rule");
  await becomes(async () => (await written("rule"))?.do, [{ method: "object.trigger", arguments: { object: "box" } }]);
  await scene.object("box").remove();
  await page.waitForSelector("#inspector .trouble:has-text('the scene lacks box')");
  await scene.step(61);
  await says(page, /rule: It did nothing.*box/);
  await page.waitForSelector("#outliner .trouble:has-text('fails')");
});

test("on a phone every panel is in reach of a finger", async (t) => {
  const { url, written } = await serveScene(t, example("wall"));
  const page = await visit(t, url, { stage: false, width: 390, height: 780, hasTouch: true, isMobile: true });
  const outOfReach = () =>
    page.evaluate(() =>
      [...document.querySelectorAll("button, select, summary, [role=option], input:not([type=checkbox])")]
        .map((control) => [control, control.getBoundingClientRect()])
        .filter(
          ([control, { width, height, left, right }]) =>
            control.checkVisibility() && (Math.min(width, height) < 32 || left < 0 || right > 390),
        )
        .map(([control]) => control.outerHTML.slice(0, 100)),
    );
  await page.locator("#outliner").getByText("ball").tap();
  for (const tab of ["Objects", "Scenes", "People", "Inspector"]) {
    await page.tap(`[data-tab=${tab}]`);
    assert.deepEqual(await outOfReach(), []);
  }
  await type(page, "mass", "5\n");
  await becomes(async () => (await written("ball")).mass, 5);
  for (const menu of ["File", "Add", "View", "Share"]) {
    await page.getByRole("button", { name: menu, exact: true }).tap();
    assert.deepEqual(await outOfReach(), []);
    await page.keyboard.press("Escape");
  }
});

test("any of 30,000 objects is found in the list", async (t) => {
  const objects = Array.from({ length: 30_000 }, (_, i) => ({
    name: `speck ${i}`,
    mode: "static",
    position: [2 * i - 19_000 * (i >> 12), i >> 12, 0],
  }));
  const { url } = await serveScene(t, { objects });
  const page = await visit(t, url, { stage: false });
  await select(page, "speck 0");
  await page.keyboard.press("End");
  await shows(page, "name", "speck 29999");
  await until(async () => (await listed(page)).at(-1) === "speck 29999");
  assert.ok((await listed(page)).length < 100);
  await type(page, "Filter objects", "17345\n");
  await shows(page, "name", "speck 17345");
});
