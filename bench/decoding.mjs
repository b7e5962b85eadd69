// For decoding.py: reads frames from standard input, and prints the processor seconds that decoding one takes.
import { readFileSync } from "node:fs";
import { DeltaDecoder } from "../clients/js/dist/delta.js";

const frames = JSON.parse(readFileSync(0)).map(([key, data]) => [key, Buffer.from(data, "hex")]);
const decoder = new DeltaDecoder();
const before = process.cpuUsage();
for (const [key, data] of frames) decoder.decode(key, data);
const { user, system } = process.cpuUsage(before);
console.log((user + system) / 1e6 / frames.length);
