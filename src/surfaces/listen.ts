import { once } from "node:events";
import { createServer } from "node:http";
import { type AddressInfo, isIP, isIPv6 } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { failed, messageOf } from "../core/problems.js";
import type { Context } from "../runtime/context.js";

/** Another site can point a name of its own at this machine. So a request must name an address, or the host we listen on. */
export function isOwnHost(url: string, listening: string): boolean {
  const { hostname } = new URL(url);
  return isIP(hostname.replace(/^\[|\]$/g, "")) > 0 || ["localhost", listening.toLowerCase()].includes(hostname);
}

/** Serves HTTP until the signal ends it. `closed` resolves once every connection has gone. */
export async function listen(
  { host, port }: { host: string; port: number },
  respond: (request: Request) => Response | Promise<Response>,
  { signal, audience }: Context,
) {
  const listener = getRequestListener(respond, { overrideGlobalObjects: false });
  const server = createServer((request, response) => void listener(request, response));
  await once(server.listen(port, host), "listening").catch((error: unknown) => {
    const next = "Choose another with --host or --port. --port 0 takes any that is free.";
    throw failed("cannot_listen", `Cannot listen on ${host}, port ${port}: ${messageOf(error)}`, next, error);
  });

  async function closeWhenAsked() {
    if (!signal.aborted) await once(signal, "abort");
    server.close().closeAllConnections();
    await once(server, "close");
  }

  const bound = server.address() as AddressInfo;
  if (!/^(127\.|::1$)/.test(bound.address))
    audience.note("Other machines can reach it, over plain HTTP. Use a network that you trust, or an SSH tunnel.");
  return {
    url: `http://${isIPv6(host) ? `[${host}]` : host}:${bound.port}/`,
    closed: closeWhenAsked(),
  };
}
