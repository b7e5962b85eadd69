/** Finds the files that a scene file names, since the daemon never opens a path for a client. */

// Scanning instead of parsing leaves the verdict on a malformed file, with its line and column, to the daemon.
const TOKEN = /\/\/[^\n]*|\/\*.*?\*\/|"(file|uri)"\s*:\s*("[^"\n]*")|"[^"\\]*(?:\\.[^"\\]*)*"/gs;
const WANTED = /\.(obj|stl|gltf|glb|bin)$/i;

function textOf(data: Uint8Array): string {
  if (data.length > 20 && String.fromCharCode(...data.subarray(0, 4)) === "glTF") {
    data = data.subarray(20, 20 + new DataView(data.buffer, data.byteOffset).getUint32(12, true));
  }
  if (!data.subarray(0, 4).includes(0)) return new TextDecoder().decode(data);
  return new TextDecoder(data[0] === 0 || data[0] === 0xfe ? "utf-16be" : "utf-16le").decode(data);
}

function* references(data: Uint8Array): Generator<string> {
  for (const [, key, literal] of textOf(data).matchAll(TOKEN)) {
    try {
      const name = key ? (JSON.parse(literal) as string) : "";
      if (WANTED.test(name)) yield key === "uri" ? decodeURIComponent(name) : name;
    } catch {
      // A bad escape: the daemon will say where.
    }
  }
}

/**
 * The `files` for `scene.import`: the scene file, and each mesh and buffer that it names and that `read` has.
 * `read` gets paths with forward slashes, relative to the scene file.
 */
export async function gatherFiles(
  file: string,
  data: Uint8Array,
  read: (path: string) => Promise<Uint8Array | undefined>,
): Promise<Record<string, Uint8Array>> {
  const files = new Map([[file, data]]);
  for (const [owner, contents] of files) {
    if (owner !== file && !/\.(gltf|glb)$/i.test(owner)) continue;
    const folder = owner.replaceAll("\\", "/").replace(/[^/]*$/, "");
    for (const reference of references(contents)) {
      const name = folder + reference;
      if (files.has(name) || (owner !== file && !/\.bin$/i.test(name))) continue;
      const found = await read(name.replaceAll("\\", "/"));
      if (found) files.set(name, found);
    }
  }
  return Object.fromEntries(files);
}
