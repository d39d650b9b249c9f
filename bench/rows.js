import { strictEqual } from "node:assert";
import { agentRows } from "./agent-rows.js";
import { dashboardRows } from "./dashboard-rows.js";
import { hookRows } from "./hook-rows.js";
import { learningRows } from "./learning-rows.js";
import { machineRows } from "./machine-rows.js";
import { mcpRows } from "./mcp-rows.js";
import { storeTickets } from "./stage.js";
import { terminalRows } from "./terminal-rows.js";
import { statsRows } from "./stats-rows.js";
import { workerRows } from "./worker-rows.js";
import { workspaceRows } from "./workspace-rows.js";

/**
 * What `npm run bench` times. Each row gets a new stage. `prepare` is not timed, and `run` is.
 * `target` is a multiple of `baseline`, by default `node -e 0`, and `pairs` is how often to run it.
 * A row with `figures` measures for itself, and gives a list of `{ name, value, limit, unit }`, or with `least` for `limit`.
 */
export const rows = [
  { name: "--help", target: 2, run: ({ t3 }) => t3(["--help"]) },

  ...[10_000, 100_000].flatMap((total) =>
    [["ticket", "list"], ["status"]].map((args) => ({
      name: `${args.join(" ")}, ${total.toLocaleString("en")} tickets`,
      target: 3.5,
      prepare: (stage) => storeTickets(stage, total),
      run: ({ t3 }) => t3(args),
    })),
  ),

  ...hookRows,
  ...workspaceRows,
  ...agentRows,
  ...workerRows,
  ...machineRows,
  ...statsRows,
  ...learningRows,
  ...dashboardRows,
  ...mcpRows,
  ...terminalRows,

  {
    name: "ticket to merged, local forge, instant agent",
    target: 40,
    pairs: 11,
    prepare: ({ t3 }) => t3(["config", "set", "require_human_approval_to_merge", "false"]),
    run: ({ deliver }) => strictEqual(deliver(), "delivered"),
  },
];
