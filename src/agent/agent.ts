import { withSubagents } from "../core/journal.js";
import type { Agent } from "../core/ports/agent.js";
import { createBudget } from "./budget.js";
import { settleCall } from "./calls.js";
import { runAgent } from "./loop.js";
import { workspaceTools } from "./tools/tools.js";
import { undoEdits } from "./undo.js";
import { openFiles, openWorkspace } from "./workspace.js";

export const agent: Agent = {
  tools: workspaceTools,

  run: async ({ workspace, journals, limits, subagentDepth, ...rest }) =>
    runAgent({
      ...rest,
      workspace: openWorkspace(workspace),
      tools: workspaceTools,
      budget: createBudget(limits, await withSubagents(rest.journal, journals)),
      subagents: { depth: subagentDepth, journals },
    }),

  call: async (call, number, { workspace, journal, ...rest }) =>
    settleCall(
      { ...rest, workspace: openWorkspace(workspace), record: (entry) => journal.append(entry) },
      { number, call },
    ),

  undo: (bounds, edits) => undoEdits(openFiles(bounds), edits),
};
