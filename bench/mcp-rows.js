import { ok } from "node:assert";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { againstNodeStart, storeHistory } from "./dashboard-rows.js";
import { T3 } from "./stage.js";

/** Each search, with words that show that it was answered. T2 has a hundred thousand of the events. */
const searches = [
  { name: "status", input: {}, words: "9899" },
  { name: "ticket_list", input: { before: "T5000" }, words: "T4999" },
  { name: "ticket_list", input: { search: "no such words" }, words: "[]" },
  { name: "ticket_show", input: { ticket: "T5000" }, words: "Event 5000" },
  { name: "ticket_show", input: { ticket: "T2" }, words: "Event 1000000" },
  { name: "activity", input: {}, words: "Event 1000000" },
  { name: "activity", input: { ticket: "T5000", kind: "remark" }, words: "Event 5000" },
  { name: "activity", input: { kind: "ticket.added" }, words: "T1" },
  { name: "tasks_list", input: {}, words: "T10000" },
  { name: "workspace_list", input: {}, words: "T1" },
  { name: "approvals_list", input: {}, words: "T10000" },
  { name: "claims_list", input: {}, words: "local://" },
  { name: "loop_list", input: {}, words: "cadence_seconds" },
  { name: "cost", input: {}, words: "by_ticket" },
];

async function withClient({ cwd, env }, flags, work) {
  const client = new Client({ name: "bench", version: "1" });
  const args = [T3, "mcp", "serve", ...flags];
  await client.connect(new StdioClientTransport({ command: process.execPath, args, cwd, env, stderr: "ignore" }));
  return work(client).finally(() => client.close());
}

function timeSearches(stage) {
  storeHistory(stage);
  return withClient(stage, [], async (client) => {
    const figures = [];
    for (const { name, input, words } of searches) {
      async function search() {
        const { isError, content } = await client.callTool({ name, arguments: input });
        ok(!isError && content[0].text.includes(words), `${name} gave ${content[0].text.slice(0, 200)}`);
      }
      figures.push(await againstNodeStart(stage, [name, ...Object.values(input)].join(" "), search));
    }
    return figures;
  });
}

const weighSchemas = (stage, name, flags) =>
  withClient(stage, flags, async (client) => {
    const bytes = Buffer.byteLength(JSON.stringify((await client.listTools()).tools));
    return { name, value: bytes / 1000, limit: 12, unit: " KB" };
  });

export const mcpRows = [
  { name: "MCP, 10,000 tickets, a million events", figures: timeSearches },
  {
    name: "MCP tool schemas",
    figures: async (stage) => [
      await weighSchemas(stage, "plain", []),
      await weighSchemas(stage, "--root", ["--root", "."]),
    ],
  },
];
