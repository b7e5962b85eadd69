// The TypeScript client in Node, against real daemons.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:net";
import { test } from "node:test";
import { DeltaDecoder } from "../../clients/js/dist/delta.js";
import { connect, Interpolator, STATUSES } from "../../clients/js/dist/index.js";
import { startDaemon } from "../../scripts/support/harness.mjs";

const ball = (name) => ({ name, shape: { type: "sphere" }, position: [0, 10, 0] });
const near = (value, expected, margin) => assert.ok(Math.abs(value - expected) < margin, `${value} ≠ ${expected}`);
const next = (emitter, event) => new Promise((resolve) => emitter.on(event, resolve));

async function connected(t, ...flags) {
  const daemon = await startDaemon(...flags);
  const client = await connect(daemon.address);
  t.after(() => (client.close(), daemon.stop()));
  return { daemon, client, scene: client.scene("a") };
}

test("calls give results, and errors with the daemon's code", async (t) => {
  const { scene } = await connected(t);
  await scene.create({ objects: [ball("__proto__")] });
  for (const encoding of ["plain", "packed"]) {
    await scene.reset();
    const { state } = await scene.step(60, { state: { encoding } });
    near(state.objects["__proto__"].position[1], 5.095, 0.05);
    assert.equal(STATUSES[state.objects["__proto__"].status[0]], "simulated");
  }
  await assert.rejects(scene.object("__proto__").set({ frction: 1 }), {
    code: "invalid_argument",
    message: /friction/,
  });
  await assert.rejects(scene.stream({ rate: -1 })[Symbol.asyncIterator]().next(), { code: "invalid_argument" });
});

for (const encoding of ["plain", "packed", "delta"]) {
  test(`a ${encoding} stream follows the scene`, async (t) => {
    const { scene } = await connected(t);
    await scene.create({ objects: [{ ...ball("ball"), initial_angular_velocity: [1, 2, 3] }] });
    for await (const frame of scene.stream({ encoding, window: 2 })) {
      const { step, objects } = await scene.state();
      if (frame.step < step) continue;
      near(frame.objects.ball.position[1], objects.ball.position[1], 1e-3);
      near(Math.abs(frame.objects.ball.rotation[2]), Math.abs(objects.ball.rotation[2]), 2e-3);
      if (step === 30) break;
      await scene.step();
    }
    assert.equal((await scene.state()).step, 30);
  });
}

test("a stream resumes when the daemon is back", async (t) => {
  const { daemon, client } = await connected(t, "--example", "wall", "--paused");
  const stream = client.scene("wall").stream({ encoding: "delta" });
  await next(stream, "frame");
  const lost = next(client, "state");
  await daemon.stop();
  assert.equal(await lost, "reconnecting");
  await assert.rejects(client.scenes(), { code: "connection" });

  const resumed = next(stream, "frame");
  t.after((await startDaemon("--listen", daemon.address, "--example", "wall", "--paused")).stop);
  assert.equal((await resumed).objects.ball.position.length, 3);
});

test("a call times out, and a missing daemon is an error", async (t) => {
  const { client, scene } = await connected(t);
  await scene.create({ objects: [ball("ball")] });
  await assert.rejects(client.call("scene.step", { scene: "a", count: 1e9 }, 0.05), { code: "timeout" });

  const rude = createServer((socket) => socket.destroy()).listen(0, "127.0.0.1");
  await once(rude, "listening");
  await assert.rejects(connect(`127.0.0.1:${rude.address().port}`), { code: "connection" });
  rude.close();
});

test("the interpolator glides between frames, the short way round, but not across a jump", () => {
  const frame = (step, x, rotation) => ({
    step,
    time: step,
    objects: { a: { position: Float32Array.of(x, 0, 0), rotation: Float32Array.from(rotation) } },
  });
  const interpolator = new Interpolator();
  interpolator.push(frame(1, 0, [0, 0, 0, 1]), 0);
  interpolator.push(frame(2, 4, [0, -Math.SQRT1_2, 0, -Math.SQRT1_2]), 100);
  const { position, rotation } = interpolator.sample(150).objects.a;
  assert.equal(position[0], 2);
  near(Math.abs(rotation[3]), Math.cos(Math.PI / 8), 1e-6);
  assert.equal(interpolator.sample(999).objects.a.position[0], 4);

  interpolator.jump();
  interpolator.push(frame(9, 50, [0, 0, 0, 1]), 200);
  assert.equal(interpolator.sample(201).objects.a.position[0], 50);
});

test("the delta vectors decode", () => {
  const outline = (objects) => Object.entries(objects).map(([name, channels]) => [name, Object.keys(channels).sort()]);
  for (const { frames } of JSON.parse(readFileSync(new URL("../protocol/delta_vectors.json", import.meta.url)))) {
    const decoder = new DeltaDecoder();
    for (const { key, data, objects: expected, refused } of frames) {
      const decode = () => decoder.decode(key, Buffer.from(data, "hex"));
      if (refused) {
        assert.throws(decode, { code: "invalid_request" });
        continue;
      }
      const objects = decode();
      assert.deepEqual(outline(objects), outline(expected));
      for (const [name, channels] of outline(expected)) {
        for (const channel of channels) {
          const values = expected[name][channel].flat();
          assert.equal(objects[name][channel].length, values.length);
          values.forEach((value, i) => near(objects[name][channel][i], value, 1e-6 * Math.abs(value) + 1e-30));
        }
      }
    }
  }
});

test("typed arrays, maps and sets mean what they hold", async (t) => {
  const { scene } = await connected(t);
  const positions = [0.1, 2, 3, 1e6 + 0.01, 5, 6];
  await scene.create({ objects: [{ ...ball("a"), position: [0, 0, 0] }] });
  for (const Kind of [Float64Array, Float32Array, Int32Array, Int16Array]) {
    await scene.object("a").set({ clones: { type: "list", positions: Kind.from(positions) } });
    await scene.reset();
    const found = (await scene.call("scene.state")).objects.a.position.flat();
    assert.deepEqual(found, [...Kind.from(positions)]);
  }
  await scene.set(new Map([["gravity", Int32Array.of(0, 5, 0)]]));
  assert.deepEqual((await scene.get()).settings.gravity, [0, 5, 0]);
  assert.deepEqual(Object.keys((await scene.state({ objects: new Set(["a"]) })).objects), ["a"]);
});

test("a step runs until its goal, with no time limit if that is Infinity, or until it is cancelled", async (t) => {
  const { client, scene } = await connected(t);
  await scene.create({ objects: [ball("ball")] });
  assert.equal((await scene.step(undefined, { until: { time: 0.5 } })).step, 30);
  assert.equal((await client.call("scene.step", { scene: "a", count: 1e5 }, Infinity)).step, 100030);
  const endless = assert.rejects(scene.step(1e12), { code: "cancelled" });
  await scene.cancel();
  await endless;
});

test("a save of over 100 MiB comes back, and restores", async (t) => {
  const { client, scene } = await connected(t);
  await scene.create();
  for (const name of ["a", "b", "c"]) await scene.add([{ ...ball(name), user: randomBytes(35 << 20) }]);
  const data = await scene.save();
  assert.ok(data.length > 100 << 20);
  await client.scene("copy").restore(data);
  assert.equal(await client.scene("copy").hash(), await scene.hash());
});

test("a stream can be set straight after opening", async (t) => {
  const { scene } = await connected(t);
  await scene.create({ objects: [ball("a"), ball("b")] });
  const stream = scene.stream();
  await stream.set({ objects: ["b"] });
  const frame = next(stream, "frame");
  await scene.step();
  assert.deepEqual(Object.keys((await frame).objects), ["b"]);
});

test("the interpolator smooths a slow stream, and glides on through a second frame of a step", () => {
  const frame = (step, x) => ({ step, time: step / 60, objects: { a: { position: Float32Array.of(x, 0, 0) } } });
  const interpolator = new Interpolator();
  const shown = (now) => interpolator.sample(now).objects.a.position[0];
  interpolator.push(frame(0, 0), 0);
  interpolator.push(frame(30, 4), 500);
  assert.equal(shown(625), 1);
  interpolator.push(frame(30, 4), 625);
  assert.equal(shown(750), 2);
  interpolator.push(frame(31, 9), 9000);
  assert.equal(shown(9001), 9);
});

test("a player follows its view, times inputs, talks, and goes on after a reconnect", async (t) => {
  const { daemon, client, scene } = await connected(t);
  const far = { ...ball("far"), position: [50, 10, 0] };
  await scene.create({ settings: { gravity: [0, 0, 0] }, objects: [{ ...ball("ann"), mass: 1, bounce: 0.5 }, far] });
  const push = { method: "object.push", arguments: { object: "$player", impulse: "$way" } };
  const actions = { shove: { arguments: { way: { type: "vector", max: 5 } }, do: [push] } };
  const token = await scene.invite("ann", { actions, view: { follow: "$player", radius: 10 } });
  const player = await connect(daemon.address, { token });
  t.after(() => player.close());
  const own = player.scene();
  const stream = own.stream({ encoding: "delta", changes: "diff", presence: true, channels: ["velocity"] });
  await next(stream, "presence");
  assert.deepEqual([[...stream.parameters.keys()], [...stream.players.keys()]], [["ann"], ["ann"]]);

  const clock = await own.clock();
  assert.deepEqual([clock.step(), clock.inputStep(), clock.playing], [0, 1, false]);
  assert.deepEqual(await own.input("shove", { way: [1, 0, 0] }, 2), { step: 2, late: false, sequence: 1 });
  await assert.rejects(own.input("shove", { way: [6, 0, 0] }), { code: "invalid_argument" });
  await scene.batchAt(2, [{ method: "object.set", arguments: { object: "ann", parameters: { user: 7 } } }]);
  const reached = new Promise((resolve) => stream.on("frame", (frame) => frame.step === 2 && resolve(frame)));
  await scene.step(2);
  assert.equal((await reached).sequence, 1);
  near((await reached).objects.ann.velocity[0], 1, 0.01);
  assert.deepEqual([stream.parameters.get("ann").user, stream.parameters.get("ann").bounce], [7, 0.5]);

  const heard = next(stream, "message");
  assert.equal(await scene.sendMessage("hello", "ann"), 1);
  assert.equal((await heard).data, "hello");
  await own.setUser({ hat: true });
  assert.deepEqual((await scene.players())[0].user, { hat: true });

  player.reconnect();
  await next(stream, "frame");
  assert.equal(clock.inputStep(), 0);
  assert.deepEqual((await own.players())[0].user, { hat: true });
  const second = await connect(daemon.address, { token });
  t.after(() => second.close());
  for (const each of [own, second.scene(), own]) assert.equal((await each.input("shove", { way: [1, 0, 0] })).step, 3);
  await scene.step(600);
  const later = await own.clock();
  const jumped = new Promise((resolve) => stream.on("change", (change) => change.jumped && resolve()));
  await scene.reset();
  await jumped;
  assert.equal((await own.input("shove", { way: [1, 0, 0] }, later.inputStep())).step, 1);
  const ended = next(stream, "closed");
  await scene.removePlayer("ann");
  await ended;
  await assert.rejects(own.state(), /expired or been removed/);
  await assert.rejects(connect(daemon.address, { token }), { code: "unauthorized" });
  assert.throws(() => client.scene(), { code: "invalid_argument" });
});

test("joints, distances, initial states and the cache have their calls", async (t) => {
  const { client, scene } = await connected(t);
  const slider = { name: "rail", type: "joint", kind: "slider", a: "ball", axis: [1, 0, 0] };
  await scene.create({ objects: [ball("ball"), { ...ball("post"), mode: "static", position: [5, 10, 0] }, slider] });
  near(Math.abs((await scene.control(["rail"], { speed: [1] }, { steps: 60 })).coordinate[0]), 1, 0.05);
  const x = async () => (await scene.object("ball").state()).position[0];
  const reached = await x();
  near((await scene.object("ball").near("post", { max: 7 })).distance, 5 - reached, 1e-3);
  await assert.rejects(scene.object("ball").near("post", { max: 1 }));
  await scene.bake(60);
  near((await scene.cacheState(60)).objects.ball.position[0], reached, 1e-6);
  await scene.clearCache();
  await assert.rejects(scene.cacheState(60));
  await scene.setInitialState();
  await scene.reset();
  near(await x(), reached, 1e-6);
  await scene.clearInitialState();
  near(await x(), 0, 1e-6);

  const warnings = [];
  await scene.invite("ann", { view: { follow: "trophy", radius: 1 } }, (warning) => warnings.push(warning));
  assert.match(warnings[0], /view.follow/);
  await scene.save({ hold: true });
  assert.equal((await client.scenes())[0].held, true);
  await scene.pause({ release: true });
  assert.equal((await client.scenes())[0].held, false);
});
