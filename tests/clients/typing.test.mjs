// The inspector stores what was typed and nothing else, in both browsers, while the scene plays and others edit.
import assert from "node:assert/strict";
import { test } from "node:test";
import {
  becomes,
  choose,
  example,
  field,
  focused,
  listed,
  middleOf,
  press,
  saved,
  says,
  select,
  serveScene,
  shows,
  type,
  until,
  visit,
} from "./pages.mjs";

/** A person's pace, in milliseconds a key. Nothing waits by it. */
const PAUSE = 150;

/** The wall example, playing slowly, with its ball selected. */
async function openWall(t, browser) {
  const served = await serveScene(t, example("wall"));
  await served.scene.play(0.1);
  const page = await visit(t, served.url, { browser, stage: false });
  await select(page, "ball");
  const holds = (key, value) => becomes(async () => (await served.written("ball"))?.[key], value);
  return { ...served, page, holds };
}

for (const browser of ["chromium", "firefox"]) {
  test(`${browser}: two pages type into one object at once`, async (t) => {
    const { page, url, holds } = await openWall(t, browser);
    // Only one window of a Firefox has the focus at a time.
    const other = await visit(t, url, { stage: false });
    await select(other, "ball");
    const meddle = async () => {
      await type(other, "friction", "0.25\n", PAUSE);
      await type(other, "bounce", "0.75\n", PAUSE);
    };
    await Promise.all([type(page, "position x", "1\t2\t3\n", PAUSE), meddle()]);
    await holds("position", [1, 2, 3]);
    await holds("bounce", 0.75);
    await shows(page, "friction", "0.25");

    await Promise.all([type(page, "position x", "-4.5\n", PAUSE), type(other, "position z", "12.5\n", PAUSE)]);
    await holds("position", [-4.5, 2, 12.5]);

    await type(page, "density", "12", PAUSE);
    await type(other, "density", "999\n");
    await type(other, "name", "boulder\n");
    await shows(page, "name", "boulder");
    assert.equal(await field(page, "density").inputValue(), "12");
    await page.keyboard.type("34", { delay: PAUSE });
    await page.keyboard.press("Tab");
    await other.keyboard.press("Tab");
    await shows(other, "density", "1234");
  });

  test(`${browser}: what is no number changes nothing, and each key and click acts`, async (t) => {
    const { page, holds, written, scene } = await openWall(t, browser);
    const before = await written("ball");
    const refusals = {
      abc: "not a number",
      "--2": "not a number",
      "2.5.1": "not a number",
      "5 lb": "The unit here is kg",
      "1e999": "too large",
    };
    for (const [text, reason] of Object.entries({ ...refusals, "1,000": "1000 or 1.000", 0: "more than 0" })) {
      await type(page, "mass", `${text}\t`);
      await says(page, new RegExp(`${text === "0" ? "" : text}.*${reason}`));
      await shows(page, "mass", "");
    }
    await type(page, "bounce", "0.9", PAUSE);
    await page.keyboard.press("Escape");
    assert.equal(await focused(page), "bounce");
    await page.keyboard.press("Tab");
    await shows(page, "bounce", "0.4");
    await type(page, "mass", "1,5\n", PAUSE);
    await holds("mass", 1.5);
    assert.equal(await page.locator(".notice", { hasText: "mass" }).count(), 0);
    const { density, ...rest } = before;
    assert.deepEqual([density, await written("ball")], [2500, { ...rest, mass: 1.5 }]);

    await type(page, "position y", "\b\t");
    await holds("position", [0.3, 0, 14]);
    await type(page, "friction", "0.7");
    await page.click("summary:text('More')");
    await type(page, "gravity scale", "2");
    await field(page, "report contacts").click();
    await holds("report_contacts", true);
    await holds("gravity_scale", 2);
    await type(page, "bounce", "0.1");
    await press(page, "Duplicate");
    await becomes(async () => (await written("ball 2"))?.bounce, 0.1);
    assert.equal((await written("ball")).friction, 0.7);

    await shows(page, "name", "ball 2");
    await page.mouse.dblclick(...(await middleOf(page.getByRole("button", { name: "Remove" }))));
    await becomes(() => listed(page), ["floor", "even courses", "odd courses", "ball"]);
    assert.notEqual(await page.evaluate(() => document.activeElement.tagName), "BODY");
    await page.keyboard.press("Control+z");
    await until(() => written("ball 2"));
    assert.ok((await scene.get()).objects.every((object) => !object.initial_state));
  });

  test(`${browser}: edits stay through scrubs and resets, and all is done by keyboard`, async (t) => {
    const { page, holds, scene, client, written } = await openWall(t, browser);
    const isPlaying = async () => (await client.scenes())[0].playing;
    await until(async () => (await client.scenes())[0].step > 2);
    await page.keyboard.press("ArrowUp");
    await shows(page, "name", "odd courses");
    await page.keyboard.press("End");
    await shows(page, "name", "ball");
    await page.keyboard.press("Tab");
    for (const playing of [false, true]) {
      await page.keyboard.press("Space");
      await becomes(isPlaying, playing);
    }
    await page.keyboard.press("Tab");
    assert.equal(await focused(page), "position x");
    await page.keyboard.type("1 700 m\n");
    await holds("position", [1700, 0.55, 14]);
    assert.ok(await isPlaying());
    await page.keyboard.type("7\n ");
    await becomes(isPlaying, false);
    await holds("position", [7, 0.55, 14]);
    await page.keyboard.press("Escape");
    await becomes(() => focused(page), "Objects");

    await page.focus("#reset");
    await page.keyboard.press("Space");
    await becomes(isPlaying, true);
    assert.ok((await client.scenes())[0].step > 2);
    await type(page, "mass", "77\n");
    await holds("mass", 77);
    await page.press("#timeline", "Home");
    await becomes(async () => (await scene.state({ objects: [] })).step, 0);
    await page.reload();
    await shows(page, "Speed", "0.1");
    await press(page, "Reset");
    await select(page, "ball");
    await shows(page, "mass", "77");
    assert.deepEqual((await written("ball")).position, [7, 0.55, 14]);
  });
}

test("firefox: a bake downloads whole in each format", async (t) => {
  const { scene, url } = await serveScene(t, { objects: [{ name: "box", shape: { type: "box" } }] });
  await scene.bake(30);
  const page = await visit(t, url, { browser: "firefox" });
  await select(page, "box");
  for (const format of ["glb", "usdz", "usda", "pc2", "csv"]) {
    await choose(page, "File", "Bake an animation…");
    await page.getByLabel(/^To/).fill("0.5");
    await page.getByLabel(/^Frames/).fill("30");
    await field(page, "Format").selectOption(format);
    const file = await saved(page, () => press(page, "Bake and download"));
    assert.deepEqual(file, { name: `a.${format}`, bytes: Buffer.from(await scene.export(format, { fps: 30 })) });
  }
});
