/** Sends the files that the daemon lists as missing, but only those that the user's own files name. */
import { ToppleError } from "./errors.js";
import type { EditResult, MissingFiles } from "./values.js";

type Reader = (path: string) => Promise<Uint8Array | undefined>;
const READER = Symbol("reader");
export type Files = Record<string, Uint8Array> & { [READER]?: Reader };

const MODEL = /\.(obj|stl|gltf|glb|mtl)$/i;
const IMAGE = /\.(png|jpe?g|webp|avif|ktx2|bmp|tga|tiff?|gif|exr)$/i;
const MOST_ROUNDS = 8; // a scene names a model, which names its materials, which name images
const SPARE_BYTES = 1024; // of a message, for all but the files

/** A character for each byte but the zeros, so that a regular expression can search bytes. */
function searchable(data: Uint8Array): string {
  const pieces = [];
  for (let at = 0; at < data.length; at += 8192) pieces.push(String.fromCharCode(...data.subarray(at, at + 8192)));
  return pieces.join("").replaceAll("\0", "");
}

const hex = (value: number, digits: number) => value.toString(16).padStart(digits, "0");
const anyCase = (digits: string) => digits.replace(/[a-f]/g, (digit) => `[${digit}${digit.toUpperCase()}]`);

/** A pattern for a character as it is, in UTF-16 less its zero bytes, or as JSON or a URI escapes it. */
function spellings(character: string): string {
  if (character === "/") return String.raw`(?:[/\\]{1,2}|%2[fF]|%5[cC])`;
  const utf8 = [...new TextEncoder().encode(character)];
  const units = character.split("").map((unit) => unit.charCodeAt(0));
  const utf16 = [units.flatMap((unit) => [unit & 255, unit >> 8]), units.flatMap((unit) => [unit >> 8, unit & 255])];
  const forms = [utf8, ...utf16].map((bytes) => bytes.map((byte) => (byte ? `\\x${hex(byte, 2)}` : "")).join(""));
  forms.push(units.map((unit) => `\\\\u${anyCase(hex(unit, 4))}`).join(""));
  forms.push(utf8.map((byte) => `%${anyCase(hex(byte, 2))}`).join(""));
  return `(?:${[...new Set(forms)].join("|")})`;
}

/** Whether the name is there whole, between quotes or spaces. An image's may also be the end of a longer path. */
function standsIn(text: string, name: string): boolean {
  const before = !name.includes("/") && IMAGE.test(name) ? String.raw`["\t-\r /\\]` : String.raw`["\t-\r ]`;
  return new RegExp(String.raw`(?:^|${before})${[...name].map(spellings).join("")}(?:$|["\t-\r ])`).test(text);
}

class SceneFiles {
  readonly files: Map<string, Uint8Array>;
  readonly #texts = new Map<string, string>();

  constructor(
    readonly file: string,
    files: Files,
    readonly read?: Reader,
  ) {
    this.files = new Map(Object.entries(files));
  }

  #isNamed(name: string): boolean {
    if (!MODEL.test(name) && !IMAGE.test(name) && !/\.bin$/i.test(name)) return false;
    return [...this.files].reverse().some(([owner, data]) => {
      const beside = owner.replaceAll("\\", "/").replace(/[^/]*$/, "");
      const starts = (name.startsWith("/") ? [beside, ""] : [beside]).filter((start) => name.startsWith(start));
      if ((owner !== this.file && !MODEL.test(owner)) || starts.length === 0) return false;
      const text = this.#texts.get(owner) ?? searchable(data);
      this.#texts.set(owner, text);
      return starts.some((start) => standsIn(text, name.slice(start.length)));
    });
  }

  /** Adds what may be sent of a reply's `missing_files`, and says whether there was any. */
  async addMissing({ missing_files = [], max_message = Infinity }: MissingFiles): Promise<boolean> {
    const count = this.files.size;
    const sizeOf = (name: string, data: Uint8Array) => 3 * name.length + data.length + 16;
    let room = [...this.files].reduce((left, [name, data]) => left - sizeOf(name, data), max_message - SPARE_BYTES);
    for (const asked of missing_files) {
      const name = asked.replaceAll("\\", "/");
      if (!this.read || this.files.has(asked) || name.length > 1024 || name.includes("\0") || name.includes("///"))
        continue;
      const data = this.#isNamed(name) ? await this.read(name) : undefined;
      // A scene loads without an image, so one that would make the call too large is left out.
      if (!data || (sizeOf(asked, data) > room && IMAGE.test(name))) continue;
      room -= sizeOf(asked, data);
      this.files.set(asked, data);
    }
    return this.files.size > count;
  }
}

/**
 * The `files` for `scene.import`: the scene file, and a way to `read` the others that it turns out to need.
 * `read` gets paths with forward slashes, relative to the scene file, and gives undefined for one that is not there.
 */
export function gatherFiles(file: string, data: Uint8Array, read: Reader): Promise<Files> {
  return Promise.resolve({ [file]: data, [READER]: read });
}

/** Calls `send` until nothing is missing that can be sent. `made` says that an earlier call has made the scene. */
export async function importFiles(
  file: string,
  files: Files,
  send: (files: Files, made: boolean) => Promise<EditResult>,
): Promise<EditResult> {
  const sent = new SceneFiles(file, files, files[READER]);
  for (let round = 1, made = false; ; round++) {
    const goesOn = async (details: MissingFiles) => round < MOST_ROUNDS && (await sent.addMissing(details));
    try {
      const result = await send(Object.fromEntries(sent.files), made);
      made = true;
      if (!(await goesOn(result))) return result;
    } catch (error) {
      if (!(error instanceof ToppleError && (await goesOn(error.details)))) throw error;
    }
  }
}
