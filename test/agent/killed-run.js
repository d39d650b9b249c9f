// An agent in a process of its own, for a test to kill. Arguments: the root, the journals' folder and a journal's id.
import { openModel } from "../../src/adapters/model/models.js";
import { processes } from "../../src/adapters/process/processes.js";
import { createBudget } from "../../src/agent/budget.js";
import { runAgent } from "../../src/agent/loop.js";
import { workspaceTools } from "../../src/agent/tools/tools.js";
import { openWorkspace } from "../../src/agent/workspace.js";
import { fileJournals } from "./file-journals.js";

const [root, folder, id] = process.argv.slice(2);
const { env } = process;
await runAgent({
  task: "Count.",
  model: await openModel({ provider: "openrouter", env }),
  workspace: openWorkspace({
    root,
    env,
    hiddenPaths: [],
    readOnlyPaths: [],
    execute: (launch) => processes.supervise(launch),
  }),
  tools: workspaceTools,
  journal: await fileJournals(folder).open(id),
  budget: createBudget({ iterations: 10, toolCalls: 10, tokens: 1e7, costUsd: 5 }),
  decide: () => ({ answer: "allow" }),
  signal: new AbortController().signal,
});
