/** Who else is in the scene, with their selections and cameras; and what this page tells them of itself. */
import { computed, effect, signal } from "@preact/signals";
import type { Player } from "topple-client";
import { isBare } from "../address.js";
import { coalesced } from "../coalesced.js";
import { type Camera, isCamera } from "../model.js";
import { client, connected, randomId, shared } from "./connection.js";
import { loaded } from "./mirror.js";
import { selection } from "./selection.js";
import { camera } from "./view.js";

const NAME_KEY = "topple-name";
export const LONGEST_NAME = 40;
const TELLING_MILLISECONDS = 100;
/** What `player.set` leaves for the names of selected objects. */
const SELECTION_BYTES = 600;
const COLORS = ["#d6409f", "#0090ff", "#30a46c", "#8e4ec6", "#e5484d", "#12a594", "#ad7f58"];

export interface Person {
  /** As the daemon knows them. */
  key: string;
  name: string;
  role: string;
  connected: boolean;
  color: string;
  selection: string[];
  camera?: Camera;
}

const ownId = randomId();
export const ownName = signal(localStorage.getItem(NAME_KEY) ?? "");
/** Nothing until the daemon has told. */
const players = signal<Player[]>();
/** The key of the one whose camera this page follows. */
export const followed = signal<string>();

/** Another's `user` may hold anything. */
function personOf({ name: key, role, connected, user }: Player): Person {
  const { name, selection, camera } = (user ?? {}) as Record<string, unknown>;
  const sum = [...key].reduce((total, letter) => total + letter.charCodeAt(0), 0);
  return {
    key,
    role,
    connected,
    name: typeof name === "string" && name.trim() ? name.slice(0, LONGEST_NAME) : key,
    color: COLORS[sum % COLORS.length],
    selection: Array.isArray(selection) ? selection.filter((each) => typeof each === "string") : [],
    camera: isCamera(camera) ? camera : undefined,
  };
}

const isOwn = ({ name, user }: Player) =>
  name === client.peek()?.hello.player || (user as { id?: unknown } | null)?.id === ownId;

/** With those who are invited and not here. */
export const everyone = computed(() => players.value?.filter((player) => !isOwn(player)).map(personOf) ?? []);
export const people = computed(() => everyone.value.filter((person) => person.connected));
export const isAlone = computed(() => players.value?.filter((player) => player.connected).length === 1);
export const knownAs = computed(() => players.value?.find(isOwn)?.name);

export function setOwnName(name: string): void {
  localStorage.setItem(NAME_KEY, (ownName.value = name.trim().slice(0, LONGEST_NAME)));
}

function toldSelection(): string[] {
  let room = SELECTION_BYTES;
  const last = selection.peek().slice(-SELECTION_BYTES).reverse();
  return last.filter((name) => (room -= new TextEncoder().encode(name).length + 2) >= 0);
}

const tell = coalesced(async () => {
  const user = { id: ownId, name: ownName.peek(), selection: toldSelection(), camera: camera.peek() };
  await shared
    .peek()
    ?.setUser(user)
    .catch(() => undefined);
  await new Promise((resolve) => setTimeout(resolve, TELLING_MILLISECONDS));
});

/** Presence has a stream of its own, which stays on the shared scene while the page is on a copy. */
export function meetPeople(): void {
  if (isBare) return;
  effect(() => {
    if (!shared.value || !loaded.value || !connected.value) return;
    void tell();
    const stream = shared.value.stream({ objects: [], changes: "none", presence: true, rate: 20 });
    stream.on("presence", () => (players.value = [...stream.players.values()]));
    return () => {
      stream.close();
      players.value = undefined;
    };
  });
  for (const told of [ownName, selection, camera]) told.subscribe(() => loaded.peek() && void tell());
  people.subscribe((here) => here.some(({ key }) => key === followed.peek()) || (followed.value = undefined));
}
