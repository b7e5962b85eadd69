// Draws scene files in the viewer at chosen steps, as one picture with a row for each file.
import { basename, extname } from "node:path";
import { parseArgs } from "node:util";
import { drawn, startBrowser, startDaemon } from "./harness.mjs";

const USAGE = `Usage: scripts/screenshot FILE... [OPTION...]
  -o, --output FILE   the PNG or JPEG to write (screenshot.png)
  --steps 0,60,120    the steps to show, in rising order (0,45,90,240)
  --size 480x320      of each view
  --color MODE        object, status or energy
  --overlays A,B      hulls, contacts, joints, springs, parents, fields, sleep
  --panels            show the whole page, not just the stage`;

const text = { type: "string" };
const { values: options, positionals: files } = parseArgs({
  allowPositionals: true,
  options: {
    output: { ...text, short: "o" },
    steps: text,
    size: text,
    color: text,
    overlays: text,
    panels: { type: "boolean" },
    help: { type: "boolean" },
  },
});
if (options.help || files.length === 0) {
  console.log(USAGE);
  process.exit(options.help ? 0 : 2);
}
const steps = (options.steps ?? "0,45,90,240").split(",").map(Number);
const [width, height] = (options.size ?? "480x320").split("x").map(Number);

async function step(daemon, scene, count) {
  const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "scene.step", params: { scene, count } });
  const headers = { "Content-Type": "application/json" };
  const { error } = await (await fetch(`${daemon.url}/rpc`, { method: "POST", headers, body })).json();
  if (error) throw new Error(error.message);
}

async function views(page, daemon, scene) {
  await page.goto(`${daemon.url}/scenes/${encodeURIComponent(scene)}${options.panels ? "" : "?bare"}`);
  await drawn(page, 0);
  if (options.color) await page.selectOption("[aria-label='Colour by']", options.color, { force: true });
  for (const overlay of options.overlays?.split(",") ?? []) {
    await page.locator("#toolbar label", { hasText: overlay }).locator("input").dispatchEvent("click");
  }
  const pictures = [];
  for (const [index, reached] of steps.entries()) {
    if (reached > 0) await step(daemon, scene, reached - (steps[index - 1] ?? 0));
    await drawn(page, reached);
    pictures.push({ label: `${scene}, step ${reached}`, data: (await page.screenshot()).toString("base64") });
  }
  return pictures;
}

function layOut({ pictures, columns }) {
  document.body.style = `margin: 0; display: grid; grid-template-columns: repeat(${columns}, auto); font: 13px sans-serif`;
  for (const { label, data } of pictures) {
    const cell = document.body.appendChild(document.createElement("div"));
    cell.style = `height: ${innerHeight}px; background: url(data:image/png;base64,${data})`;
    cell.style.width = `${innerWidth}px`;
    if (pictures.length > 1) cell.textContent = label;
  }
}

const daemon = await startDaemon("--paused", ...files);
const browser = await startBrowser();
try {
  const page = await browser.newPage({ viewport: { width, height } });
  page.on("pageerror", (error) => console.error(error));
  page.on("console", (message) => /GL Driver|^\[DOM\]/.test(message.text()) || console.error(message.text()));
  const pictures = [];
  for (const file of files) pictures.push(...(await views(page, daemon, basename(file, extname(file)))));
  await page.goto("about:blank");
  await page.evaluate(layOut, { pictures, columns: steps.length });
  await page.screenshot({ path: options.output ?? "screenshot.png", fullPage: true });
} finally {
  await browser.close();
  await daemon.stop();
  for (const line of daemon.log().match(/.*warn.*/gi) ?? []) console.error(line);
}
