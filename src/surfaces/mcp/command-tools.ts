import type { Tool } from "@modelcontextprotocol/server";
import * as z from "zod";
import { registry } from "../../commands/registry.js";
import { badUsage, jsonOf, type Result } from "../../core/problems.js";
import { suggest } from "../../core/suggest.js";
import type { Context } from "../../runtime/context.js";
import { invoke } from "../../runtime/invoke.js";
import { reply, type Toolset } from "./toolset.js";

/** Every schema is sent to the model in every conversation, so this is a choice and not the whole registry. */
const offered = new Set([
  "status",
  "ticket list",
  "ticket show",
  "workspace list",
  "worktree status",
  "tasks list",
  "tasks show",
  "loop list",
  "activity",
  "approvals list",
  "questions list",
  "claims list",
  "health",
  "cost",
  "memory search",
  "memory add",
  "ticket add",
  "pr create",
  "ticket merge",
  "post",
]);

/** What these do leaves the machine, and cannot be taken back. */
const outward = new Set(["pr_create", "ticket_merge", "post"]);

/** An answer goes into the model's context, so these are cut short unless the caller asks for more. */
const bounds: Partial<Record<string, Record<string, number>>> = { ticket_show: { events: 50 }, cost: { top: 10 } };

const tools = new Map(
  [...registry]
    .filter(([name]) => offered.has(name))
    .map(([name, entry]) => [name.replaceAll(" ", "_"), { name, ...entry }]),
);

const listTools = (): Promise<Tool[]> =>
  Promise.all(
    [...tools].map(async ([name, { summary, load }]) => {
      const { input, needs } = await load();
      const { properties, required } = z.toJSONSchema(input, { io: "input" });
      for (const [key, most] of Object.entries(bounds[name] ?? {}))
        Object.assign(properties?.[key] ?? {}, { default: most });
      return {
        name,
        description: summary,
        inputSchema: { type: "object", properties, required } as Tool["inputSchema"],
        annotations: {
          readOnlyHint: needs === "read",
          ...(needs !== "read" && { destructiveHint: outward.has(name) }),
        },
      };
    }),
  );

async function run(tool: string, input: Record<string, unknown>, context: Context): Promise<Result<unknown>> {
  const entry = tools.get(tool);
  if (!entry)
    throw badUsage("unknown_command", `There is no tool ${tool}.`, suggest(tool, [...tools.keys()], "List the tools."));
  const command = await entry.load();
  // A misspelled dry_run must not become a real merge.
  const keys = Object.keys(command.input.shape);
  const stray = Object.keys(input).find((key) => !keys.includes(key));
  if (stray !== undefined)
    throw badUsage("bad_usage", `${tool} takes no ${stray}.`, suggest(stray, keys, "Leave it out."));
  if (command.needs !== "read")
    await context.store.write((tx) => tx.log({ kind: "mcp.called", message: `An MCP client called ${tool}` }));
  return invoke(entry.name, command, { ...bounds[tool], ...input }, context);
}

/** A tool gives what `--json` would, and then any notes. Waiting for a person is no error. */
export const commandTools = (server: Context): Toolset => ({
  list: listTools,

  async call(tool, input, signal) {
    const notes: string[] = [];
    // Whoever started the server, its caller is an agent, and stdin is not there for questions.
    const { confirm: _confirm, ...rest } = server.audience;
    const audience = { ...rest, note: (note: string) => void notes.push(note) };
    // The server's connection is shared, since a new one takes longer than a search does.
    const shared = { store: server.store.as("agent"), now: server.now };
    const result = await run(tool, input, { ...server.open({ actor: "agent", audience, signal }), ...shared });
    return reply("problems" in result, JSON.stringify(jsonOf(result)), ...notes);
  },
});
