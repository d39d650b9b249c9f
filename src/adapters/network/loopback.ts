import { once } from "node:events";
import { get, type IncomingMessage } from "node:http";
import { connect, createServer } from "node:net";
import type { Loopback } from "../../core/ports/loopback.js";
import { messageOf } from "../../core/problems.js";

const PROBE_TIMEOUT_MS = 5000;

/** A server that was told "localhost" may have taken either. */
const addresses = ["127.0.0.1", "::1"];

async function canListen(port: number, host: string): Promise<boolean> {
  const server = createServer().listen({ port, host });
  try {
    await once(server, "listening");
    await once(server.close(), "close");
    return true;
  } catch (error) {
    // A machine without IPv6 fails in other ways, and then nobody holds the port there.
    return !messageOf(error).includes("EADDRINUSE");
  }
}

async function probeAt(host: string, port: number, path: string | undefined): Promise<string | undefined> {
  const signal = AbortSignal.timeout(PROBE_TIMEOUT_MS);
  const attempt = path
    ? get({ host, port, path: encodeURI(decodeURI(path)), agent: false, headers: { host: `localhost:${port}` } })
    : connect({ host, port });
  try {
    const [response]: (IncomingMessage | undefined)[] = await once(attempt, path ? "response" : "connect", { signal });
    return (response?.statusCode ?? 200) < 400 ? undefined : `${path} answers ${response?.statusCode}`;
  } catch {
    return `nothing answers on port ${port}`;
  } finally {
    attempt.on("error", () => {}).destroy();
  }
}

export const loopback: Loopback = {
  async isFree(port) {
    for (const host of [...addresses, "0.0.0.0"]) if (!(await canListen(port, host))) return false;
    return true;
  },

  async probe(port, path) {
    const reasons = await Promise.all(addresses.map((host) => probeAt(host, port, path)));
    return reasons.includes(undefined) ? undefined : reasons.sort((a = "", b = "") => a.localeCompare(b))[0];
  },
};
