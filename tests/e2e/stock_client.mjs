// Drives a daemon with npm's ws and @msgpack/msgpack alone, and prints what it saw as JSON.
import { once, on } from "node:events";
import process from "node:process";
import { decode, encode } from "@msgpack/msgpack";
import WebSocket from "ws";

const socket = new WebSocket(`ws://${process.argv[2]}/ws`);
const messages = on(socket, "message");
await once(socket, "open");

const frames = [];
async function call(method, parameters) {
  socket.send(encode([0, 1, method, [{ scene: "stock", ...parameters }]]));
  for (;;) {
    const message = decode((await messages.next()).value[0]);
    if (message[0] === 1) return message[2] ?? message[3];
    frames.push(message[2][0]);
  }
}

const ball = { name: "ball", shape: { type: "sphere", radius: 0.5 }, position: [0, 10, 0] };
await call("scene.create", { document: { objects: [ball] } });
await call("stream.open", { encoding: "packed" });
await call("scene.step", { count: 60 });
const error = await call("object.get", { object: "bal" });
const heights = frames.map(({ objects: { ball } }) =>
  new DataView(ball.position.buffer, ball.position.byteOffset).getFloat32(4, true),
);

socket.send(JSON.stringify({ jsonrpc: "2.0", id: "text", method: "scene.list" }));
const listed = JSON.parse((await messages.next()).value[0].toString());
socket.close(1000);
const [code] = await once(socket, "close");
process.stdout.write(JSON.stringify({ heights, error, listed, code }));
