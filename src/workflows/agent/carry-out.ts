import { titleOf, withSubagents } from "../../core/journal.js";
import type { AgentEvent, AgentOutcome, Gatekeeper, OverBudget } from "../../core/ports/agent.js";
import type { Model } from "../../core/ports/model.js";
import { asFailure, Failure, failed } from "../../core/problems.js";
import { shellWord, tail } from "../../core/text.js";
import type { Context } from "../../runtime/context.js";
import { withdrawApprovals } from "../../store/approvals.js";
import { storedJournals, titleFor } from "../../store/journals.js";
import { type Ending, endRun } from "../../store/runs.js";
import { awaitLimit } from "../deliver/allowance.js";
import { overlayEnvironment } from "../workspace/sandbox.js";
import { createGatekeeper, executorFor } from "./gatekeeper.js";
import { holdUntilReset } from "./ledger.js";
import { limitsOf, settingOfLimit } from "./limits.js";
import { boundsOf, type OpenRun, termsFor } from "./terms.js";

/** It also has its task and its model. */
export interface Started extends OpenRun {
  model: Model;
}

export interface Ended {
  run: number;
  failure?: Failure;
}

function watch({ audience }: Context): (event: AgentEvent) => void {
  let said = "";
  let cost = 0;
  return (event) => {
    if ("usage" in event) cost += event.usage.costUsd;
    if (audience.follow) return audience.follow(event, cost);
    said = event.kind === "text" ? tail(said + event.delta, 60) : "";
    if (event.kind === "retry") audience.note(`Trying again: ${event.reason}`);
    if (event.kind === "tool_started") audience.note(titleFor(titleOf(event.call)));
    if (event.kind === "tool_finished" && event.failed)
      audience.note(
        titleFor(`${titleOf({ ...event.call, input: {} })}: ${event.output.replace(/^Error: /, "").split("\n")[0]}`),
      );
    audience.activity(said || "Working", cost);
  };
}

/** Gives the way to stop. A beat that cannot be stored is no reason to end the run. */
function beat({ store }: Context, run: number, seconds: number | undefined): () => void {
  if (!seconds) return () => {};
  let tick = 0;
  const log = () => {
    const entry = { kind: "run.heartbeat", run, message: `Heartbeat ${++tick}`, data: { tick } };
    store.write((tx) => tx.log(entry)).catch(() => {});
  };
  log();
  const timer = setInterval(log, seconds * 1000);
  return () => clearInterval(timer);
}

const resumeCommand = ({ run, options }: Started) => `t3 agent resume ${shellWord(options.provider)} ${run.id}`;

async function endingOf(
  { store }: Context,
  started: Started,
  { refer }: Gatekeeper,
  outcome: AgentOutcome,
): Promise<Ending> {
  const { run, settings, model } = started;
  const resume = resumeCommand(started);
  const atLimit = (message: string, next: string) => awaitLimit({ message, next }).waiting;
  const raising = ({ limit }: OverBudget) =>
    limit === "costUsd" && run.budget_usd < settings.max_run_usd
      ? "max_day_usd and max_run_usd"
      : settingOfLimit[limit];
  switch (outcome.kind) {
    case "finished":
      return { outcome: "finished", summary: outcome.text };
    case "waiting": {
      const next = `${resume} approves it and goes on.`;
      return { outcome: "waiting", waiting: { ...(await refer(outcome)), next, call_id: outcome.call.id } };
    }
    case "over_budget": {
      const next = `Raise ${raising(outcome)} with t3 config set, then run ${resume}`;
      return { outcome: "over_budget", waiting: atLimit(outcome.message, next) };
    }
    case "limited":
      await store.write((tx) => holdUntilReset(tx, model.payer, outcome.resetsAt));
      return { outcome: "limited", waiting: atLimit(outcome.message, `Wait for it to reset, then run ${resume}`) };
    case "failed":
      throw new Failure("failed", [outcome.problem]);
  }
}

/** Runs the agent until it finishes or has to wait, and records how it ended. */
export async function carryOut(context: Context, started: Started, asksInPerson: boolean): Promise<Ended> {
  const { run, options, settings, overlay, model } = started;
  const journals = storedJournals(context.store.as("agent"), run.id);
  const terms = await termsFor(context, started, asksInPerson);
  const end = (ending: Ending) =>
    context.store.write(async (tx) => {
      if (ending.outcome === "finished") await withdrawApprovals(tx, terms.asker, ["pending", "approved"]);
      await journals.endSubagents(tx, ending);
      await endRun(tx, run.id, ending);
    });
  const stopBeating = beat(context, run.id, options.heartbeatSeconds);
  try {
    const journal = await journals.open(run.conversation ?? "");
    if (!journal)
      throw failed("run_pruned", `The transcript of run ${run.id} has gone.`, "Start it again with t3 agent run.");
    const earlier = await withSubagents(journal, journals);
    const spent = earlier.reduce((sum, entry) => sum + ("usage" in entry ? entry.usage.costUsd : 0), 0);
    const gatekeeper = createGatekeeper(context, terms);
    const outcome = await (
      await context.adapters.agent()
    ).run({
      model,
      journal,
      journals,
      workspace: {
        ...boundsOf(context, options),
        env: overlayEnvironment(context, overlay),
        execute: executorFor(context, terms),
      },
      limits: { ...limitsOf(settings), costUsd: Math.min(settings.max_run_usd, spent + run.budget_usd) },
      subagentDepth: options.subagentDepth,
      decide: gatekeeper.decide,
      signal: context.signal,
      onEvent: watch(context),
    });
    await end(await endingOf(context, started, gatekeeper, outcome));
    return { run: run.id };
  } catch (error) {
    const { status, message, problems } = asFailure(error);
    const isInterrupted = context.signal.aborted;
    await end({ outcome: isInterrupted ? "interrupted" : "failed", summary: message, error_code: problems[0]?.code });
    const resume = `${resumeCommand(started)} goes on from here.`;
    const explained = problems.map((problem) => ({
      ...problem,
      next: isInterrupted ? resume : `${problem.next}\n${resume}`,
    }));
    return { run: run.id, failure: new Failure(status, explained, { cause: error }) };
  } finally {
    stopBeating();
  }
}
