/** Puts the daemon's messages, which are written for programs, in the page's terms. */
import { ToppleError } from "topple-client";

const PHRASES: [RegExp, string][] = [
  [/^calls\[\d+\] [\w.]+: /, ""],
  [/^(?:object|objects\[\d+\]) "(.*?)": /, "$1: "],
  [/^mesh ".*?": (?=\S+\.\w+: )/, ""],
  [/^(?:to|settings)[:.] ?/, ""],
  [/call scene\.reset first/, "press Reset first"],
  [
    /this dropped (\d+) recorded calls? that lay ahead.*/,
    "the run goes another way from here. Your edits stay, but later pulls, triggers and other programs' calls are gone. Scrub alone leaves the run as it is",
  ],
  [/the scene is held by scene\.save.*/, "the scene is on hold while it is being moved. Play releases it"],
  [/ `object\.place` moves simulated elements\./, ""],
  [/`object\.rename` sets it/, "Renaming sets it"],
  [/, as in scene\.batch/, ""],
  [/; use object\.rename/, "; use the name field"],
  [/ \(did you mean (".*?")\?\)/, ". Did you mean $1?"],
  [/`(.*?)`/g, "$1"],
];

export const listed = (words: string[], most = 4) =>
  new Intl.ListFormat("en").format(
    words.length > most ? [...words.slice(0, most), `${words.length - most} more`] : words,
  );

export const askFor = (files: string[]) => `Choose ${listed(files)} too.`;

export function reword(message: string): string {
  const text = PHRASES.reduce((earlier, [pattern, words]) => earlier.replace(pattern, words), message);
  // A sentence that starts with a name leaves it as it is.
  const start = /^[^:]*: /.test(text) ? text[0] : text[0]?.toUpperCase();
  return `${start ?? ""}${text.slice(1)}${/[.?]$/.test(text) ? "" : "."}`;
}

export function explain(error: Error): string {
  if (!(error instanceof ToppleError)) return error.message;
  if (error.details.missing_files?.length) return askFor(error.details.missing_files);
  if (error.code === "connection") return "The connection is lost, so that may not have been done.";
  return reword(error.message);
}
