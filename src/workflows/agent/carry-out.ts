import { join } from "node:path";
import { once } from "../../core/async.js";
import { titleOf, withSubagents } from "../../core/journal.js";
import type { Overlay } from "../../core/overlay.js";
import type { AgentEvent, AgentOutcome, Bounds, Gatekeeper, OverBudget } from "../../core/ports/agent.js";
import type { Model } from "../../core/ports/model.js";
import { asFailure, Failure, failed } from "../../core/problems.js";
import type { RunOptions } from "../../core/run-options.js";
import { shellWord, tail } from "../../core/text.js";
import type { Context } from "../../runtime/context.js";
import type { Settings } from "../../runtime/settings.js";
import { type ApprovalRequest, readApproval, withdrawApprovals } from "../../store/approvals.js";
import { storedJournals, titleFor } from "../../store/journals.js";
import { type Ending, endRun, type Run, runsIn } from "../../store/runs.js";
import { awaitLimit } from "../deliver/allowance.js";
import { gitMetadata } from "../workspace/git-metadata.js";
import { confinementIn, findSandbox, hiddenPaths, overlayEnvironment } from "../workspace/sandbox.js";
import { createGatekeeper, executorFor, type Terms } from "./gatekeeper.js";
import { holdUntilReset } from "./ledger.js";
import { limitsOf, settingOfLimit } from "./limits.js";
import { askerOf } from "./records.js";

/** A run that is on the ledger, and has its task. */
export interface Started {
  run: Run;
  options: RunOptions;
  settings: Settings;
  overlay: Overlay | undefined;
  model: Model;
}

type Modelless = Omit<Started, "model">;

export interface Ended {
  run: number;
  failure?: Failure;
}

/** File tools refuse these wherever they are. A command is kept from those that the root has. */
const agentSettings = [".teaagent", ".t3x", ".claude", ".codex", ".mcp.json"];

/** The approvals that still wait for a call with this id in the same folder. */
async function waitingUnder({ store }: Context, { run, options }: Modelless, id: string) {
  const waiters = await runsIn(store, run).select(["waiting", "options"]).where("outcome", "=", "waiting").execute();
  const same = waiters.filter((each) => each.waiting?.call_id === id && each.options?.root === options.root);
  const approvals = await Promise.all(same.map(({ waiting }) => readApproval(store, waiting?.id ?? 0)));
  return approvals.filter(({ state }) => state === "pending" || state === "approved");
}

/** An approved id is good for one call. Where a call with that id has been shown, it is good only for the very same. */
function consentFor(context: Context, started: Modelless, asksInPerson: boolean): Terms["consent"] {
  const unused = new Set(started.options.approveCallIds);
  async function isApproved(id: string, { target, subject }: ApprovalRequest) {
    if (!unused.has(id)) return false;
    const shown = await waitingUnder(context, started, id);
    const same = shown.filter((approval) => approval.target === target);
    if (shown.length > 0 && same.length === 0) return false;
    for (const other of same.filter((approval) => approval.subject !== subject))
      await context.store.write((tx) => withdrawApprovals(tx, other.subject, ["pending", "approved"]));
    const used = { kind: "tool.preapproved", run: started.run.id, message: titleFor(id), data: { call_id: id } };
    await context.store.write((tx) => tx.log(used));
    return unused.delete(id);
  }
  return async ({ call }, request) =>
    (await isApproved(call.id, request)) ||
    (asksInPerson ? context.audience.confirm?.(request.summary, request.detail) : undefined);
}

export async function termsFor(context: Context, started: Modelless, asksInPerson: boolean): Promise<Terms> {
  const { run, options, settings } = started;
  const { root, mode } = options;
  const overlayHere = async () =>
    started.overlay ??
    (run.overlay ? (await import("../projects/overlays.js")).implicitOverlay(run.overlay) : undefined);
  return {
    run: run.id,
    asker: await askerOf(context.store, run.conversation ?? ""),
    mode,
    unattended: run.mark !== null || context.actor !== "person",
    fromStranger: false,
    sandbox: async () => (mode === "danger-full-access" ? undefined : findSandbox(context, settings)),
    confinement: once(async () => {
      const usual = await confinementIn(context, await overlayHere(), [root]);
      return { ...usual, readOnly: [...usual.readOnly, ...agentSettings.map((name) => join(root, name))] };
    }),
    async declaredCommands() {
      const overlay = await overlayHere();
      const project = overlay && (await (await import("../projects/project.js")).openProject(context, overlay));
      const commands = project?.repos.find(({ config }) => config.path === run.repo)?.commands;
      return commands ? [...commands.setup, ...commands.checks] : [];
    },
    consent: consentFor(context, started, asksInPerson),
  };
}

export const boundsOf = (context: Context, { root, mode }: RunOptions): Bounds => ({
  root,
  hiddenPaths: hiddenPaths(context),
  readOnlyPaths: mode === "danger-full-access" ? [] : gitMetadata(root),
});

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
