import type { Context, Dashboard, DashboardOptions } from "../../runtime/context.js";
import { listen } from "../listen.js";
import { createApp } from "./app.js";
import { read } from "./commands.js";

/** Listens until the context's signal ends it. */
export async function serveDashboard(context: Context, options: DashboardOptions): Promise<Dashboard> {
  // A store that cannot be opened, or an unknown overlay, is better reported here than on every page.
  await read(context, "status");
  return listen(options, createApp(context, options).fetch, context);
}
