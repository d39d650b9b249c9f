import { randomBytes } from "node:crypto";
import * as z from "zod";
import { done } from "../core/problems.js";
import { defineCommand } from "../runtime/command.js";
import type { Context } from "../runtime/context.js";

/** The address holds no credential, since any process on the machine can read another's arguments. */
async function openBrowser({ adapters, audience, env, userHome }: Context, url: string) {
  const processes = await adapters.processes();
  const program = processes.find(process.platform === "darwin" ? "open" : "xdg-open", env);
  if (!program) return audience.note("No program to open a browser was found. Open that address yourself.");
  await processes.detach({ program, args: [url], cwd: userHome, env }, "/dev/null");
}

export const command = defineCommand({
  details:
    "It runs until Ctrl-C. You sign in as T3_ADMIN_USER, by default admin, with T3_ADMIN_PASSWORD, or else with a password that it makes up and prints. Whoever signs in acts as you, so an agent cannot start it.",
  needs: "decide",
  input: z.object({
    host: z.string().min(1).default("127.0.0.1").describe("The address to listen on"),
    port: z.int().min(0).max(65_535).default(8000).describe("The port, or 0 for any that is free"),
    no_browser: z.boolean().default(false).describe("Do not open a browser"),
  }),
  output: z.object({ url: z.string() }),

  async run({ host, port, no_browser }, context) {
    const { env, audience } = context;
    const user = env.T3_ADMIN_USER || "admin";
    const password = env.T3_ADMIN_PASSWORD || randomBytes(18).toString("base64url");
    const { url, closed } = await context.surfaces.web(context, { host, port, user, password });
    audience.output(`Dashboard  ${url}`);
    audience.output(`User       ${user}`);
    audience.output(`Password   ${env.T3_ADMIN_PASSWORD ? "the one in T3_ADMIN_PASSWORD" : password}`);
    if (!no_browser) await openBrowser(context, url);
    await closed;
    return done({ url });
  },

  render: () => "",
});
