import { titleOf } from "../core/journal.js";
import type { AgentEvent } from "../core/ports/agent.js";
import type { Model } from "../core/ports/model.js";
import type { Runner, RunOutcome, RunRequest } from "../core/ports/runner.js";
import { failedOutcome } from "../core/problems.js";
import { count } from "../core/text.js";
import { LONGEST_TIMER_MS } from "../core/time.js";
import { type Budget, createBudget } from "./budget.js";
import { ROLE } from "./instructions.js";
import { runAgent } from "./loop.js";
import { onlyReads, workspaceTools } from "./tools/tools.js";
import { openWorkspace } from "./workspace.js";

export interface BuiltinRunnerOptions {
  /** Throws a `Failure` when the provider is not set up. */
  model(): Promise<Model>;
  /** The frame that all runners share: it provides the folder, and turns what is thrown into an outcome. */
  inPrivateFolder(request: RunRequest, run: (folder: string) => Promise<RunOutcome>): Promise<RunOutcome>;
}

const failure = (code: string, message: string): RunOutcome =>
  failedOutcome(code, message, "Run the same command again to continue, or split the ticket.");

function forward(event: AgentEvent, request: RunRequest, budget: Budget): void {
  if (event.kind === "reply" && event.reply.text) request.onEvent({ kind: "text", text: event.reply.text });
  if (event.kind === "retry") request.onEvent({ kind: "text", text: `Trying again: ${event.reason}` });
  if (event.kind === "tool_started") request.onEvent({ kind: "tool", text: titleOf(event.call) });
  if ("usage" in event) request.onEvent({ kind: "usage", usage: budget.usage() });
}

/** The built-in agent as a runner for `deliver`. */
export function createBuiltinRunner(options: BuiltinRunnerOptions): Runner {
  async function converse(request: RunRequest, folder: string, signal: AbortSignal): Promise<RunOutcome> {
    const { cwd: root, hiddenPaths, readOnlyPaths, prompt, resume } = request;
    const { journals, limits, execute, decide, refer } = await request.equip();
    const env = { ...request.env, TMPDIR: folder };
    const workspace = openWorkspace({ root, env, hiddenPaths, readOnlyPaths, execute });
    const model = await options.model();
    const journal = (resume && (await journals.open(resume.conversation))) ?? (await journals.create(prompt));
    request.onEvent({ kind: "conversation", id: journal.id });

    const budget = createBudget({ ...limits, costUsd: request.budgetUsd });
    const outcome = await runAgent({
      task: prompt,
      // The prompt has the repository's instructions, from the user's checkout. Another agent may have edited these.
      instructions: ROLE,
      decide,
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
        return { kind: "waiting", waiting: await refer(outcome) };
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
    // Its file tools keep to the workspace, and a stranger's ticket gets no command outside t3's own sandbox.
    sandboxed: true,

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
