import type { Model } from "../core/ports/model.js";
import type { Runner, RunOutcome, RunRequest } from "../core/ports/runner.js";
import type { ToolCall } from "../core/ports/tools.js";
import { count } from "../core/text.js";
import { type Budget, createBudget, type Limits } from "./budget.js";
import type { Journals } from "./journal.js";
import { runAgent } from "./loop.js";
import type { AgentEvent, AgentOptions, AgentOutcome } from "./run.js";
import { onlyReads, workspaceTools } from "./tools/tools.js";
import { openWorkspace, type WorkspaceOptions } from "./workspace.js";

/** Node fires a longer timer at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** What one run is given, once its request and its private temporary folder are known. */
export interface Equipment extends Pick<AgentOptions, "decide" | "memories">, Pick<WorkspaceOptions, "execute"> {
  /** The run's outcome when `decide` answers `ask`. Resuming the conversation comes back to the same call. */
  onWaiting(pending: Extract<AgentOutcome, { kind: "waiting" }>): Promise<RunOutcome> | RunOutcome;
}

export interface BuiltinRunnerOptions {
  /** Throws a `Failure` when the provider is not set up. */
  model(): Promise<Model>;
  journals: Journals;
  /** Whether the commands that `equip` executes are confined. */
  sandboxed: boolean;
  equip(request: RunRequest, folder: string): Promise<Equipment> | Equipment;
  /** The frame that all runners share: it provides the folder, and turns what is thrown into an outcome. */
  inPrivateFolder(request: RunRequest, run: (folder: string) => Promise<RunOutcome>): Promise<RunOutcome>;
  /** For each run. The cap on cost comes with the request. */
  limits?: Partial<Omit<Limits, "costUsd">> | undefined;
}

const failure = (code: string, message: string): RunOutcome => ({
  kind: "failed",
  problem: { code, message, next: "Run the same command again to continue, or split the ticket." },
});

/** One line about a call, such as `read_file src/a.ts`. */
export function titleOf({ name, input }: ToolCall): string {
  const { command, pattern, path, task }: Record<string, unknown> = Object(input);
  const subject = [command, pattern, path, task].find((value) => typeof value === "string");
  return [name.replace(/^workspace_/, ""), subject].filter(Boolean).join(" ");
}

function forward(event: AgentEvent, request: RunRequest, budget: Budget): void {
  if (event.kind === "reply" && event.reply.text) request.onEvent({ kind: "text", text: event.reply.text });
  if (event.kind === "retry") request.onEvent({ kind: "text", text: `Trying again: ${event.reason}` });
  if (event.kind === "tool_started") request.onEvent({ kind: "tool", text: titleOf(event.call) });
  if ("usage" in event) request.onEvent({ kind: "usage", usage: budget.usage() });
}

/** The built-in agent as a runner for `deliver`. */
export function createBuiltinRunner(options: BuiltinRunnerOptions): Runner {
  async function converse(request: RunRequest, folder: string, signal: AbortSignal): Promise<RunOutcome> {
    const { cwd: root, env, hiddenPaths, readOnlyPaths, prompt, resume } = request;
    const equipment = await options.equip(request, folder);
    const workspace = openWorkspace({ root, env, hiddenPaths, readOnlyPaths, execute: equipment.execute });
    const model = await options.model();
    const journal =
      (resume && (await options.journals.open(resume.conversation))) ?? (await options.journals.create(prompt));
    request.onEvent({ kind: "conversation", id: journal.id });

    const budget = createBudget({ ...options.limits, costUsd: request.budgetUsd });
    const outcome = await runAgent({
      task: prompt,
      memories: equipment.memories,
      decide: equipment.decide,
      tools: request.access === "write" ? workspaceTools : workspaceTools.filter(onlyReads),
      resultSchema: request.resultSchema,
      onEvent: (event) => forward(event, request, budget),
      model,
      workspace,
      journal,
      budget,
      signal,
    });
    switch (outcome.kind) {
      case "finished":
        return { kind: "finished", result: outcome.result };
      case "waiting":
        return equipment.onWaiting(outcome);
      case "over_budget":
        // To `deliver`, over budget means that more money would help.
        return outcome.limit === "costUsd" ? { kind: "over_budget" } : failure("agent_at_cap", outcome.message);
      case "limited":
        return { kind: "limited", resetsAt: outcome.resetsAt };
      case "failed":
        return outcome;
    }
  }

  return {
    sandboxed: options.sandboxed,

    probe: async () => (await options.model()).payer,

    run: (request) =>
      options.inPrivateFolder(request, async (folder) => {
        const late = new AbortController();
        const timer = setTimeout(() => late.abort(), Math.min(request.timeoutMs, LONGEST_TIMER_MS));
        try {
          return await converse(request, folder, AbortSignal.any([request.signal, late.signal]));
        } catch (error) {
          if (request.signal.aborted || !late.signal.aborted) throw error;
          return failure(
            "agent_timed_out",
            `The agent was stopped after ${count(request.timeoutMs / 1000, "second")}.`,
          );
        } finally {
          clearTimeout(timer);
        }
      }),
  };
}
