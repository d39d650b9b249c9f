import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { openModel } from "../../src/adapters/model/models.js";
import { processes } from "../../src/adapters/process/processes.js";
import { createBudget } from "../../src/agent/budget.js";
import { withSubagents } from "../../src/core/journal.js";
import { runAgent } from "../../src/agent/loop.js";
import { workspaceTools } from "../../src/agent/tools/tools.js";
import { openWorkspace } from "../../src/agent/workspace.js";
import { agentEnvironment } from "../../src/core/environment.js";
import { startProvider } from "../support/providers/server.js";
import { createScratch, writeFiles } from "../support/scratch.js";
import { fileJournals } from "./file-journals.js";

export const ampleLimits = { iterations: 200, toolCalls: 500, tokens: 1e7, costUsd: 5 };

export const allow = () => ({ answer: "allow" });

/** A repository with a hidden `private/` folder in it, and `secret.txt` beside it. */
export function createPlace(files) {
  const scratch = createScratch();
  const root = scratch.createRepo("repo", files);
  writeFiles(scratch.dir, { "secret.txt": "top secret\n" });
  const open = () =>
    openWorkspace({
      root,
      env: agentEnvironment(scratch.env),
      hiddenPaths: [join(root, "private")],
      readOnlyPaths: [join(root, ".git")],
      execute: (launch) => processes.supervise(launch),
    });
  const edits = [];
  const context = { signal: new AbortController().signal, beforeEdit: async (edit) => void edits.push(edit) };
  const workspace = open();
  const prepare = (name, input) =>
    workspaceTools.find((tool) => tool.name === `workspace_${name}`).prepare(workspace, input);
  return {
    scratch,
    root,
    open,
    edits,
    context,
    prepare,
    describe: async (name, input) => (await prepare(name, input)).description,
    use: async (name, input) => (await (await prepare(name, input)).run(context)).output,
    read: (path, encoding = "utf8") => readFileSync(join(root, path), encoding),
    has: (path) => existsSync(join(root, path)),
  };
}

/** An agent on a scripted provider. Each `run` opens the same journal anew, as another process would. */
export async function createAgent(script, { files, provider = "openrouter", overrides } = {}) {
  const place = createPlace(files);
  const server = await startProvider(provider, script);
  const journals = fileJournals(place.scratch.dir);
  const { id } = await journals.create();
  const entries = async () => withSubagents(await journals.open(id), journals);

  const run = async ({ limits = {}, depth, ...options } = {}) =>
    runAgent({
      model: await openModel({ provider, env: server.env, overrides }),
      workspace: place.open(),
      tools: workspaceTools,
      journal: await journals.open(id),
      budget: createBudget({ ...ampleLimits, ...limits }, await entries()),
      subagents: depth && { depth, journals },
      decide: allow,
      signal: new AbortController().signal,
      ...options,
    });

  /** The tool results in the latest request. */
  const told = () =>
    server.requests
      .at(-1)
      .body.messages.filter(({ role }) => role === "tool")
      .map(({ content }) => content);
  return { ...place, ...server, id, journals, entries, run, told };
}
