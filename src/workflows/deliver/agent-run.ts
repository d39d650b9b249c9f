import * as z from "zod";
import type { Account } from "../../core/budget.js";
import { sourcesOf } from "../../core/learning/lessons.js";
import type { Phase, RunEvent, RunOutcome, RunRequest } from "../../core/ports/runner.js";
import { failed, Failure } from "../../core/problems.js";
import { mirrorVariables } from "../../core/registries.js";
import { clip, fenced } from "../../core/text.js";
import type { Parked } from "../../runtime/scheduler.js";
import { rescuesOf } from "../../store/machines.js";
import { askForRun, isAgents, listQuestions, runKey } from "../../store/questions.js";
import { closeOpenRuns, listRuns, type Run, totalCost } from "../../store/runs.js";
import { listWorktrees } from "../../store/worktrees.js";
import { beginRun, holdUntilReset } from "../agent/ledger.js";
import { type Job, nameOf, rerun } from "../job.js";
import { recall } from "../memory/recall.js";
import { repoNamed } from "../projects/project.js";
import type { Checkout } from "../workspace/checkout.js";
import { NO_SANDBOX, strangersCode, ticketConfinement } from "../workspace/confinement.js";
import { ticketEnvironment } from "../workspace/environment.js";
import { findSandbox } from "../workspace/sandbox.js";
import { awaitLimit, readAllowance } from "./allowance.js";
import { buildPrompt, type Section } from "./prompt.js";
import { type PhaseResult, questionsIn, resultJsonSchema, resultSchemas } from "./results.js";
import { recordRun, type RunRecorder } from "./run-recorder.js";
import { chooseRunner } from "./runners.js";
import { awaitAnswer } from "./step.js";
import { runUnderWatch } from "./watchdog.js";

interface Started {
  run: number;
  account: Account;
}

export interface Finished<P extends Phase> {
  result: PhaseResult<P>;
  run: number;
}

/** A stranger's text may lead to code only where all of that code is confined. */
export async function refuseStrangersCode(job: Job): Promise<void> {
  const { context, project, settings, ticket } = job;
  if (!ticket.text.fromStranger) return;
  if (!(await findSandbox(context, settings))) throw strangersCode(job, NO_SANDBOX);
  const worktrees = await listWorktrees(context.store, ticket.id);
  if (worktrees.some(({ repo }) => repoNamed(project, repo).config.compose))
    throw strangersCode(job, "Compose would start what an agent wrote outside the sandbox");
}

/** Whether the last run stopped to ask something, and so has not finished, whatever it committed first. */
export async function stoppedToAsk({ context: { store }, ticket }: Job, phase: Phase): Promise<boolean> {
  const last = (await listRuns(store, ticket.id)).at(-1);
  const questions = await listQuestions(store, ticket.id);
  return last?.phase === phase && questions.some(({ key }) => key === runKey(last.id));
}

/** A run ended for want of budget. Whichever cap is now full says why, and if none is, it was the run's own. */
async function awaitBudget(job: Job, account: Account): Promise<Parked> {
  const { context, settings, ticket } = job;
  const allowance = await readAllowance(context.store, ticket.id, account, settings, context.now());
  if ("limit" in allowance) return awaitLimit(allowance.limit);
  const message = `A run of ${nameOf(job)} used all that one run may spend`;
  return awaitLimit({ message, next: `${rerun(job)} goes on from there, and max_run_usd allows longer runs` });
}

/** An agent keeps its conversations on its machine, so those from before the ticket was moved cannot be resumed. */
async function runsHere({ context, ticket }: Job, runs: readonly Run[]): Promise<Run[]> {
  const movedAt = (await rescuesOf(context.store, ticket.id)).at(-1)?.at ?? 0;
  return runs.filter(({ started_at }) => started_at > movedAt);
}

/** A judgement starts cold, unless it has just stopped to ask. Any other phase picks up its own last conversation. */
function conversationToResume(runs: readonly Run[], phase: Phase, runner: string): RunRequest["resume"] {
  const isJudgement = phase === "review" || phase === "triage";
  const resumable = isJudgement ? runs.slice(-1).filter(({ outcome }) => outcome === "asked") : runs;
  const last = resumable.findLast((run) => run.phase === phase && run.conversation);
  if (!last?.conversation || last.runner !== runner) return undefined;
  return {
    conversation: last.conversation,
    costUsd: totalCost(runs.filter((run) => run.conversation === last.conversation)),
  };
}

async function placeOf(job: Job, checkouts: readonly Checkout[]) {
  const [only, ...others] = checkouts;
  const furnished = checkouts.filter(({ worktree }) => worktree.state !== "created").map(({ repo }) => repo);
  const { hidden, readOnly, allowedHosts, reaches } = await ticketConfinement(
    job,
    checkouts.map(({ worktree }) => worktree.path),
  );
  return {
    cwd: only && others.length === 0 ? only.worktree.path : (job.ticket.dir ?? ""),
    env: { ...mirrorVariables(job.context.env), ...(await ticketEnvironment(job, furnished)) },
    hiddenPaths: hidden,
    readOnlyPaths: readOnly,
    allowedHosts,
    reaches,
  };
}

async function recallFor({ context, ticket }: Job, checkouts: readonly Checkout[]): Promise<Section> {
  const repos = checkouts.map(({ repo }) => repo.config.path);
  const memories = await recall(context.store, ticket.overlay, repos, `${ticket.title}\n${ticket.text.body}`);
  const notes = memories
    .map((memory) =>
      [
        `- ${memory.content}`,
        ...sourcesOf(memory)
          .slice(0, 3)
          .map((name) => `(from ${name})`),
      ].join(" "),
    )
    .join("\n");
  return ["Notes saved from earlier work, which may be out of date", notes && fenced(notes)];
}

async function interpret<P extends Phase>(
  job: Job,
  phase: P,
  { run, account }: Started,
  outcome: RunOutcome,
  recorder: RunRecorder,
) {
  if (outcome.kind !== "finished") await recorder.end(outcome.kind);
  if (outcome.kind === "failed") throw new Failure("failed", [outcome.problem]);
  if (outcome.kind === "waiting") return { waiting: outcome.waiting };
  if (outcome.kind === "limited") await job.context.store.write((tx) => holdUntilReset(tx, account, outcome.resetsAt));
  if (outcome.kind !== "finished") return awaitBudget(job, account);

  const [question, ...others] = questionsIn(outcome.result);
  if (question) {
    await recorder.end("asked");
    return awaitAnswer(await job.context.store.write((tx) => askForRun(tx, job.ticket.id, run, question, others)));
  }
  const parsed = resultSchemas[phase].safeParse(outcome.result);
  if (parsed.success) {
    await recorder.end("finished", ("summary" in parsed.data && parsed.data.summary) || undefined);
    // TypeScript cannot tie the schema that `phase` picked to that phase's result.
    return { result: parsed.data as PhaseResult<P>, run };
  }
  await recorder.end("failed");
  const gave =
    outcome.result === undefined
      ? "It gave none."
      : `It gave ${clip(JSON.stringify(outcome.result), 300)}\n${clip(z.prettifyError(parsed.error), 1000)}`;
  throw failed(
    "bad_agent_result",
    `The agent's ${phase} run ended without a valid result. ${gave}`,
    `${rerun(job)} tries again, and takes another --agent.`,
  );
}

/** Runs one phase with the ticket's agent, on the ledger and within the ticket's cap. */
export async function runAgent<P extends Phase>(
  job: Job,
  phase: P,
  checkouts: readonly Checkout[],
  sections: readonly Section[] = [],
): Promise<Finished<P> | Parked> {
  const { context, settings, ticket } = job;
  const questions = (await listQuestions(context.store, ticket.id)).filter(isAgents);
  const unanswered = questions.find(({ state }) => state === "pending");
  if (unanswered) return awaitAnswer(unanswered);

  const { name, runner, account } = await chooseRunner(context, settings, ticket, phase);
  const prompt = buildPrompt(job, phase, checkouts, questions, [await recallFor(job, checkouts), ...sections]);
  const place = await placeOf(job, checkouts);
  const earlierRuns = await listRuns(context.store, ticket.id);
  const started = await context.store.write(async (tx) => {
    await closeOpenRuns(tx, ticket.id);
    const run = { ticket_id: ticket.id, overlay: ticket.overlay, repo: "", phase, runner: name };
    return beginRun(context, tx, settings, account, run);
  });
  if ("limit" in started) return awaitLimit(started.limit);

  // Unfenced, because money that was spent stays spent when the task is taken away.
  const recorder = recordRun(context.store.as("worker"), started.run, prompt);
  const access = phase === "code" ? "write" : "read";
  const request = {
    ...place,
    phase,
    prompt,
    resultSchema: resultJsonSchema(phase),
    access,
    equip: async () => (await import("./equipment.js")).equip(job, checkouts, started.run, { ...place, access }),
    resume: conversationToResume(await runsHere(job, earlierRuns), phase, name),
    budgetUsd: started.usd,
    timeoutMs: settings.agent_timeout_seconds * 1000,
  } as const;
  const watch = {
    tokens: started.tokens,
    spentBefore: totalCost(earlierRuns),
    onEvent: (event: RunEvent) => recorder.note(event),
  };
  const outcome = await runUnderWatch(job, runner, request, watch).catch(async (error: unknown) => {
    await recorder.end("interrupted");
    throw error;
  });
  return interpret(job, phase, { ...started, account }, outcome, recorder);
}
