import { once } from "node:events";
import { connect, createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";

const POLL_MS = 25;

/** Either side may finish sending and still wait for its answer. */
export const streaming = { allowHalfOpen: true, noDelay: true };

export function splice(a, b) {
  a.on("error", () => b.destroy()).pipe(b);
  b.on("error", () => a.destroy()).pipe(a);
}

const loopback = [
  { address: "127.0.0.1", family: 4 },
  { address: "::1", family: 6 },
];

/** Options for `connect` that try these addresses, and never look the name up again. */
export const onlyAt = (addresses) => ({
  autoSelectFamily: true,
  lookup: (_name, _options, found) => found(null, addresses),
});

/** Connects to whichever loopback address the port is served on. */
const connectTo = (port) => connect({ host: "localhost", port, ...onlyAt(loopback), ...streaming });

export async function untilServed(port) {
  for (; ; await sleep(POLL_MS)) {
    const socket = connectTo(port);
    const isServed = await once(socket, "connect").then(Boolean, () => false);
    socket.destroy();
    if (isServed) return;
  }
}

export function relay(client, port) {
  client.allowHalfOpen = true;
  splice(client.setNoDelay(), connectTo(port));
}

/** A server whose connections stay unread, so that they can be handed to another process. */
export async function listen(port, host = "127.0.0.1") {
  const server = createServer({ pauseOnConnect: true });
  await once(server.listen(port, host), "listening");
  return server;
}
