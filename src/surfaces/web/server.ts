import { once } from "node:events";
import { createServer } from "node:http";
import { type AddressInfo, isIPv6 } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { failed, messageOf } from "../../core/problems.js";
import type { Context, Dashboard, DashboardOptions } from "../../runtime/context.js";
import { createApp } from "./app.js";
import { read } from "./commands.js";

/** Listens until the context's signal ends it. */
export async function serveDashboard(context: Context, options: DashboardOptions): Promise<Dashboard> {
  const { host, port } = options;
  // A store that cannot be opened, or an unknown overlay, is better reported here than on every page.
  await read(context, "status");
  const listener = getRequestListener(createApp(context, options).fetch, { overrideGlobalObjects: false });
  const server = createServer((request, response) => void listener(request, response));
  await once(server.listen(port, host), "listening").catch((error: unknown) => {
    const next = "Choose another with --host or --port. --port 0 takes any that is free.";
    throw failed("cannot_listen", `Cannot listen on ${host}, port ${port}: ${messageOf(error)}`, next, error);
  });

  async function closeWhenAsked() {
    if (!context.signal.aborted) await once(context.signal, "abort");
    server.close().closeAllConnections();
    await once(server, "close");
  }

  const bound = server.address() as AddressInfo;
  return {
    url: `http://${isIPv6(host) ? `[${host}]` : host}:${bound.port}/`,
    isLoopback: /^(127\.|::1$)/.test(bound.address),
    closed: closeWhenAsked(),
  };
}
