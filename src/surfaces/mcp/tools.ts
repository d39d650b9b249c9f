import type { CallToolResult, Tool } from "@modelcontextprotocol/server";
import * as z from "zod";
import { registry } from "../../commands/registry.js";
import { badUsage, jsonOf, type Result, setbackOf } from "../../core/problems.js";
import { suggest } from "../../core/suggest.js";
import type { Context } from "../../runtime/context.js";
import { invoke } from "../../runtime/invoke.js";

/** Every schema is sent to the model in every conversation, so this is a choice and not the whole registry. */
const offered = new Set([
  "status",
  "ticket list",
  "ticket show",
  "worktree status",
  "tasks list",
  "tasks show",
  "loop list",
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

const tools = new Map(
  [...registry]
    .filter(([name]) => offered.has(name))
    .map(([name, entry]) => [name.replaceAll(" ", "_"), { name, ...entry }]),
);

export const listTools = (): Promise<Tool[]> =>
  Promise.all(
    [...tools].map(async ([name, { summary, load }]) => {
      const { input, needs } = await load();
      const { properties, required } = z.toJSONSchema(input, { io: "input" });
      return {
        name,
        description: summary,
        inputSchema: { type: "object", properties, required } as Tool["inputSchema"],
        annotations: { readOnlyHint: needs === "read" },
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
  return invoke(entry.name, command, input, context);
}

/** Gives what `--json` would. Waiting for a person is no error. */
export async function callTool(
  tool: string,
  input: Record<string, unknown>,
  context: Context,
): Promise<CallToolResult> {
  const result = await run(tool, input, context).catch(setbackOf);
  return { content: [{ type: "text", text: JSON.stringify(jsonOf(result)) }], isError: "problems" in result };
}
