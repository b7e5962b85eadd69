/** Opens a WebSocket: the platform's own, or else that of the package `ws`. */
import { ToppleError } from "./errors.js";

/** `HOST:PORT`, or a `ws://` or `wss://` URL whose path defaults to `/ws`, as a whole URL. */
export function socketUrl(address: string): string {
  try {
    const url = new URL(address.includes("://") ? address : `ws://${address}`);
    if (url.pathname === "/") url.pathname = "/ws";
    if (url.protocol === "ws:" || url.protocol === "wss:") return url.href;
  } catch {
    // Reported below, like a wrong scheme.
  }
  throw new ToppleError("invalid_argument", `"${address}" is not HOST:PORT, ws://... or wss://...`);
}

async function createSocket(url: string): Promise<WebSocket> {
  if (globalThis.WebSocket) return new WebSocket(url);
  // A reply may be of any size: it is the daemon that sets limits.
  return new (await import("ws")).default(url, { maxPayload: 0 }) as unknown as WebSocket;
}

export async function openSocket(url: string, seconds: number): Promise<WebSocket> {
  const socket = await createSocket(url);
  socket.binaryType = "arraybuffer";
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => socket.close(), seconds * 1000);
    socket.onopen = () => {
      clearTimeout(timer);
      resolve(socket);
    };
    socket.onerror = (event) => {
      clearTimeout(timer);
      reject(
        new ToppleError("connection", `cannot connect to ${url}${"message" in event ? `: ${event.message}` : ""}`),
      );
    };
  });
}
