// Undo takes back one's own edits and nobody else's, and the page and the daemon agree whatever is done.
import assert from "node:assert/strict";
import { test } from "node:test";
import {
  becomes,
  choose,
  field,
  listed,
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

const box = (name, x, more = {}) => ({ name, shape: { type: "box" }, position: [x, 0.5, 0], ...more });
const FLOOR = { name: "floor", mode: "static", shape: { type: "plane" } };
const isIdle = (page) => page.evaluate(() => dispatchEvent(new Event("beforeunload", { cancelable: true })));

test("undo leaves what others have done", async (t) => {
  const tied = [
    { name: "rod", type: "joint", kind: "distance", a: "one", b: "two" },
    { name: "wind", type: "field", affects: ["one", "two"] },
  ];
  const { scene, url, written } = await serveScene(t, {
    objects: [FLOOR, box("one", 0, { density: 50 }), box("two", 3), ...tied],
  });
  const page = await visit(t, url, { stage: false });
  await select(page, "one");
  await type(page, "position x", "5\n");
  await type(page, "friction", "0.9\n");
  await type(page, "mass", "8\n");
  await becomes(async () => (await written("one")).mass, 8);
  await scene.object("one").set({ position: { y: 4 }, mass: 9, bounce: 0.5 });
  await scene.object("one").rename("first");
  await shows(page, "name", "first");
  await press(page, "Undo");
  await says(page, "Someone has changed the mass of first");
  for (let i = 0; i < 2; i++) await press(page, "Undo");
  const expected = {
    name: "first",
    seed_name: "one",
    shape: { type: "box" },
    position: [0, 4, 0],
    mass: 9,
    bounce: 0.5,
  };
  await becomes(() => written("first"), expected);
  await press(page, "Redo");
  await becomes(async () => (await written("first")).position, [5, 4, 0]);

  const whole = await Promise.all(["first", "rod"].map(written));
  await press(page, "Remove");
  await becomes(() => listed(page).then((names) => names.sort()), ["floor", "two", "wind"]);
  assert.deepEqual((await written("wind")).affects, ["two"]);
  await scene.object("wind").set({ strength: 3 });
  await page.keyboard.press("Control+z");
  await becomes(() => Promise.all(["first", "rod"].map(written)), whole);
  await becomes(() => listed(page), ["floor", "first", "two", "rod", "wind"]);
  assert.equal(await page.locator(".notice", { hasText: "Removed" }).count(), 0);
  assert.deepEqual(await written("wind"), { ...tied[1], affects: ["first", "two"], strength: 3 });

  await choose(page, "Add", "Ball");
  await shows(page, "name", "ball");
  await scene.add([{ name: "hook", type: "joint", a: "ball" }]);
  await until(async () => (await listed(page)).includes("hook"));
  await press(page, "Undo");
  await says(page, "Someone has changed ball");
  assert.ok((await written("ball")) && (await written("hook")));
});

test("undoing removals gives back the very shot, and leaves the run as it was played", async (t) => {
  const pile = [0, 1, 2, 3].map((i) => box(`box ${i}`, 0, { position: [0.4 * (i % 2), 0.6 + 1.1 * i, 0.2 * i] }));
  const { scene, url } = await serveScene(t, { objects: [FLOOR, ...pile] });
  await scene.step(10);
  await scene.object("box 3").push({ impulse: [900, 0, 0] });
  await scene.step(5);
  const top = async () => (await scene.object("box 3").state("position")).position;
  const [pushed, document] = [await top(), await scene.get()];
  await scene.step(5);
  const page = await visit(t, url, { stage: false });
  const baked = async (page) => {
    await choose(page, "File", "Bake an animation…");
    await field(page, "Format").selectOption("csv");
    return (await saved(page, () => press(page, "Bake and download"))).bytes;
  };
  await page.waitForSelector("#outliner .name");
  const [shot, order] = [await baked(page), document.objects.map(({ name }) => name)];
  for (const name of ["box 0", "box 2"]) {
    await select(page, name);
    await page.keyboard.press("Delete");
    await until(async () => !(await listed(page)).includes(name));
    await page.keyboard.press("Control+z");
    await becomes(async () => [await listed(page), await isIdle(page)], [order, true]);
  }
  assert.deepEqual(await scene.get(), document);
  const later = await visit(t, url, { stage: false });
  await becomes(() => listed(later), order);
  assert.ok(shot.equals(await baked(later)));
  const file = await saved(later, () => choose(later, "File", "Download the scene"));
  assert.deepEqual(JSON.parse(file.bytes), document);
  await scene.seek(15);
  assert.deepEqual(await top(), pushed);
});

test("scrubbing to before an edit shows the shot with that edit from the start", async (t) => {
  const { scene, client, url } = await serveScene(t, { settings: { gravity: [0, 0, 0] }, objects: [box("one", 0)] });
  await scene.step(50);
  const page = await visit(t, url, { stage: false });
  await select(page, "one");
  await type(page, "position x", "7\n");
  await page.fill("#timeline", "30");
  await says(page, "Your edits now hold from the start");
  assert.equal(await page.locator(".notice", { hasText: "Go to the start" }).count(), 0);
  assert.equal((await scene.object("one").state("position")).position[0], 7);
  // A seek that would take very long gives way to the next.
  await page.locator("#timeline").evaluate((slider) => (slider.max = "2000000000"));
  await page.fill("#timeline", "2000000000");
  await says(page, "Simulating up to");
  await page.fill("#timeline", "10");
  await becomes(async () => (await client.scenes())[0].step, 10);
  assert.equal(await page.locator(".notice.error", { hasNotText: "WebGL" }).count(), 0);
});

test("a paused shot is what a bake gives, after an undone removal, a first key and a new joint", async (t) => {
  const objects = [FLOOR, box("one", 0), box("two", 2, { position: [2, 10, 0], initial_velocity: [4, 0, 0] })];
  const { scene, url, written } = await serveScene(t, { objects });
  await scene.step(60);
  const page = await visit(t, url, { stage: false });
  const hash = await scene.hash();
  await select(page, "two");
  await page.keyboard.press("Delete");
  await until(async () => !(await written("two")));
  await page.keyboard.press("Control+z");
  await becomes(() => scene.hash(), hash);

  await shows(page, "name", "two");
  await select(page, "one", ["Control"]);
  await choose(page, "Add", "Joint");
  await shows(page, "name", "joint");
  assert.deepEqual([(await written("joint")).position, (await written("joint")).hold], [[1, 5.25, 0], undefined]);
  await scene.step(20);
  await scene.object("joint").set({ position: [3, 3, 0] });
  const held = await written("joint");
  assert.ok(held.hold);
  await type(page, "position x", "4\n");
  await becomes(async () => (await written("joint")).position[0], 4);
  await press(page, "Undo");
  await becomes(() => written("joint"), held);
  await scene.object("joint").remove();
  await scene.reset();

  await scene.step(60);
  await page.waitForSelector("#clock:text('step 60')");
  await select(page, "two");
  for (const name of ["Key position", "Key rotation"]) await press(page, name);
  const pose = async (channel) => [...(await scene.object("two").state(channel))[channel]];
  await becomes(() => pose("position"), [2, 10, 0]);
  await page.fill("#timeline", "120");
  await page.waitForSelector("#clock:text('step 120')");
  await type(page, "rotation y", "360\n");
  await page.fill("#timeline", "90");
  await shows(page, "rotation y", "180");
  await press(page, "Key rotation");
  await becomes(async () => (await written("two")).keys.rotation.map(({ value }) => value.degrees[1]), [0, 180, 360]);
});

test("undo brings back an object whose name was taken meanwhile, and leaves the rule that named it", async (t) => {
  const drop = { method: "object.trigger", arguments: { object: "anvil" } };
  const { scene, url, written } = await serveScene(t, {
    objects: [
      box("anvil", 0, { mass: 9 }),
      box("crate", 3),
      { name: "rule", type: "rule", when: { time: 1 }, do: [drop] },
    ],
  });
  const document = await scene.get();
  const page = await visit(t, url, { stage: false });
  await select(page, "anvil");
  await page.keyboard.press("Delete");
  await select(page, "crate");
  await type(page, "name", "anvil\n");
  await until(async () => !(await written("crate")));
  await page.keyboard.press("Control+z");
  await until(() => written("crate"));
  await scene.add([box("anvil", 6)]);
  await page.keyboard.press("Control+z");
  await says(page, "Another object is called anvil now");
  await scene.object("anvil").remove();
  await page.keyboard.press("Control+z");
  await becomes(() => scene.get(), document);
});

test("several objects are edited and duplicated as one", async (t) => {
  const rod = { name: "rod", type: "joint", kind: "distance", a: "one", b: "two" };
  const { url, written } = await serveScene(t, { objects: [FLOOR, box("one", 0), box("two", 3), rod] });
  const page = await visit(t, url, { stage: false });
  await select(page, "one");
  await select(page, "two", ["Control"]);
  await becomes(() => field(page, "position x").getAttribute("placeholder"), "mixed");
  await type(page, "position y", "6\n");
  const positions = () => Promise.all(["one", "two"].map(async (name) => (await written(name)).position));
  await becomes(positions, [
    [0, 6, 0],
    [3, 6, 0],
  ]);
  await press(page, "Undo");
  await becomes(positions, [
    [0, 0.5, 0],
    [3, 0.5, 0],
  ]);
  await select(page, "rod", ["Control"]);
  await page.keyboard.press("Control+d");
  await becomes(async () => [(await written("rod 2"))?.a, (await written("rod 2"))?.b], ["one 2", "two 2"]);
  assert.ok((await written("one 2")).position[0] > 4);
});

test("after random edits, undos, scrubs and reloads, the page and the daemon agree", async (t) => {
  let seed = Number(process.env.TOPPLE_SEED ?? 1);
  const random = (count) => Math.floor(((seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0) / 2 ** 32) * count);
  const among = (items) => items[random(items.length)];
  const { scene, client, url } = await serveScene(t, { objects: [FLOOR, box("one", 0), box("two", 3)] });
  const page = await visit(t, url, { stage: false });
  const read = async () => Object.fromEntries((await scene.get()).objects.map((object) => [object.name, object]));
  const bodies = () => Object.keys(model).filter((name) => name !== "floor");
  /** The document as it must be, and as undo and redo must bring it back. */
  let [model, before, ahead] = [await read(), [], []];
  const record = (next) => ([before, ahead, model] = [[...before, model], [], next]);
  const without = (map, key) => Object.fromEntries(Object.entries(map).filter(([each]) => each !== key));
  const pickBody = async () => {
    const name = among(bodies());
    await select(page, name);
    return [name, model[name]];
  };
  const acceptAddition = async () => {
    await until(async () => Object.keys(await read()).length > Object.keys(model).length);
    const [name, object] = Object.entries(await read()).find(([each]) => !(each in model));
    record({ ...model, [name]: object });
    await shows(page, "name", name);
  };
  let count = 0;
  const fresh = () => Number((0.1 + ++count / 200).toFixed(3));
  const actions = {
    async number() {
      const [[name, object], key, value] = [await pickBody(), among(["friction", "bounce", "mass"]), fresh()];
      await type(page, key, `${value}${among("\t\n")}`);
      record({ ...model, [name]: { ...object, [key]: value } });
    },
    async axis() {
      const [[name, object], axis, value] = [await pickBody(), random(3), 1 + fresh() * 1000];
      await type(page, `position ${"xyz"[axis]}`, `${value}\n`);
      record({
        ...model,
        [name]: { ...object, position: object.position.map((old, i) => (i === axis ? value : old)) },
      });
    },
    async nonsense() {
      await pickBody();
      await type(page, "friction", `${among(["x", "1..2", "-1"])}\t`);
    },
    async rename() {
      const [[name, object], to] = [await pickBody(), `thing${++count}`];
      await type(page, "name", `${to}\n`);
      const renamed = [to, { seed_name: name, ...object, name: to }];
      record(Object.fromEntries(Object.entries(model).map((entry) => (entry[0] === name ? renamed : entry))));
    },
    add: () => choose(page, "Add", among(["Box", "Ball"])).then(acceptAddition),
    duplicate: () =>
      pickBody()
        .then(() => press(page, "Duplicate"))
        .then(acceptAddition),
    async remove() {
      if (bodies().length < 2) return;
      const [name] = await pickBody();
      await page.keyboard.press("Delete");
      record(without(model, name));
    },
    async undo() {
      if (before.length === 0) return;
      await page.locator("#toolbar [aria-label=Undo]").click();
      [ahead, model] = [[...ahead, model], before.pop()];
    },
    async redo() {
      if (ahead.length === 0) return;
      await page.locator("#toolbar [aria-label=Redo]").click();
      [before, model] = [[...before, model], ahead.pop()];
    },
    async scrub() {
      const step = random(40);
      await page.fill("#timeline", String(step));
      await becomes(async () => (await client.scenes())[0].step, step);
    },
    async play() {
      const [{ playing }] = await client.scenes();
      await page.locator("#play", { hasText: playing ? "Pause" : "Play" }).click();
      await becomes(async () => (await client.scenes())[0].playing, !playing);
    },
    async reset() {
      await page.click("#reset");
      await becomes(async () => (await client.scenes())[0].step, 0);
    },
    async reload() {
      await page.reload();
      [before, ahead] = [[], []];
    },
  };
  const mix = [...Object.keys(actions), "number", "axis", "undo", "undo", "undo", "redo", "scrub", "scrub"];
  for (let round = 0; round < Number(process.env.TOPPLE_ROUNDS ?? 70); round++) {
    const action = among(mix);
    await actions[action]();
    const agreed = async () => {
      const held = await read();
      return [held, Object.keys(held), await listed(page), await isIdle(page)];
    };
    await becomes(agreed, [model, Object.keys(model), Object.keys(model), true]).catch((error) =>
      assert.fail(`${action} in round ${round}: ${error.message}`),
    );
  }
  for (const name of bodies()) {
    await select(page, name);
    const { position, friction, bounce, mass = "" } = (await scene.object(name).get()).parameters;
    const values = {
      "position x": position[0],
      "position y": position[1],
      "position z": position[2],
      friction,
      bounce,
      mass,
    };
    for (const [label, value] of Object.entries(values)) await shows(page, label, String(value));
  }
});
