import { randomBytes } from "node:crypto";
import * as z from "zod";
import { badUsage, done } from "../../core/problems.js";
import { defineCommand, flagOf } from "../../runtime/command.js";
import type { Context, McpHttp } from "../../runtime/context.js";
import { modeFlags, whereInput } from "../agent/inputs.js";

/** What a bearer token may hold. */
const TOKEN = /^[\w.~+/-]+=*$/;

const httpInput = z.object({
  host: z.string().min(1).optional().describe("The address to listen on; by default 127.0.0.1"),
  port: z.int().min(0).max(65_535).optional().describe("By default 7330; 0 is any that is free"),
  auth_token: z.string().min(1).optional().describe("The bearer token; by default T3_MCP_TOKEN, or a new one"),
  allowed_origin: z
    .array(z.url({ protocol: /^https?$/, error: "give an origin, such as https://app.example.com" }))
    .optional()
    .describe("A web origin whose pages may call it"),
});

function httpOptions({ env, audience }: Context, input: z.output<typeof httpInput>): McpHttp {
  const { host = "127.0.0.1", port = 7330, allowed_origin = [] } = input;
  const given = input.auth_token ?? (env.T3_MCP_TOKEN || undefined);
  const token = given ?? randomBytes(24).toString("base64url");
  if (!TOKEN.test(token))
    throw badUsage("bad_usage", "A bearer token holds only letters, digits and - . _ ~ + /", "Choose another.");
  return {
    host,
    port,
    token,
    origins: allowed_origin.map((url) => new URL(url).origin),
    onListening(url) {
      audience.output(`MCP    ${url}`);
      if (!given) audience.output(`Token  ${token}`);
    },
  };
}

const needsFlag = (key: string, other: string) =>
  badUsage("bad_usage", `${flagOf(key)} needs ${other}.`, "t3 mcp serve --help");

export const command = defineCommand({
  details:
    "It speaks MCP on stdin and stdout until stdin closes, or over HTTP until Ctrl-C. The tools are t3's searches and gated writes or, with --root, the built-in agent's. The caller is an agent, and can approve nothing.",
  needs: "read",
  alsoNeeds: ({ host, allowed_origin }) => (host || allowed_origin ? ["configure"] : []),
  input: z.object({
    ...whereInput.shape,
    root: whereInput.shape.root.describe("Serve the workspace tools, in this folder"),
    permission_mode: modeFlags.permission_mode,
    http: z.boolean().default(false).describe("Serve Streamable HTTP at /mcp"),
    ...httpInput.shape,
  }),
  output: z.object({}),

  async run({ root, config, profile, permission_mode, http, ...address }, context) {
    const workspace = (root ?? config ?? profile) ? { root, config, profile, permission_mode } : undefined;
    if (permission_mode && !workspace) throw needsFlag("permission_mode", "--root");
    const stray = Object.entries(address).find(([, value]) => value !== undefined);
    if (stray && !http) throw needsFlag(stray[0], "--http");
    await context.surfaces.mcp(context, { workspace, http: http ? httpOptions(context, address) : undefined });
    return done({});
  },

  render: () => "",
});
