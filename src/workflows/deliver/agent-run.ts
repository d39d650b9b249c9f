import { join, resolve } from "node:path";
import * as z from "zod";
import { credentialPaths } from "../../core/environment.js";
import type { Phase, RunOutcome, RunRequest } from "../../core/ports/runner.js";
import { failed, Failure, refused } from "../../core/problems.js";
import { clip, dollars } from "../../core/text.js";
import type { Parked } from "../../runtime/scheduler.js";
import { listQuestions } from "../../store/questions.js";
import { listRuns, type Run, startRun, totalCost } from "../../store/runs.js";
import { type Job, nameOf, rerun } from "../job.js";
import type { Checkout } from "../workspace/checkout.js";
import { ticketEnvironment } from "../workspace/environment.js";
import { buildPrompt, type Section } from "./prompt.js";
import { type PhaseResult, questionSchema, resultJsonSchema, resultSchemas } from "./results.js";
import { recordRun, type RunRecorder } from "./run-recorder.js";
import { chooseRunner } from "./runners.js";
import { ask, awaitAnswer } from "./step.js";

const AGENT_QUESTION = "run ";
const UNKNOWN_RESET_MS = 15 * 60_000;

export interface Finished<P extends Phase> {
  result: PhaseResult<P>;
  run: number;
}

/** A stranger's text may lead to code only where all of that code is confined, and checks and hooks are not. */
export function refuseStrangersCode(job: Job): void {
  const { fromStranger, author } = job.ticket.text;
  if (!fromStranger) return;
  const message = `${nameOf(job)} stops at its plan: ${author} cannot push to this repository, and checks do not run in a sandbox.`;
  throw refused(
    "needs_sandbox",
    message,
    `Read the plan with t3 ticket show ${nameOf(job)}. To go on, put the ticket in your own words in a Markdown file.`,
  );
}

/** Whether the last run stopped to ask something, and so has not finished, whatever it committed first. */
export async function stoppedToAsk({ context: { store }, ticket }: Job, phase: Phase): Promise<boolean> {
  const last = (await listRuns(store, ticket.id)).at(-1);
  const questions = await listQuestions(store, ticket.id);
  return last?.phase === phase && questions.some(({ key }) => key === AGENT_QUESTION + last.id);
}

function overBudget(job: Job, spent: number): Parked {
  const cap = job.settings.max_ticket_usd;
  const message = `${nameOf(job)} has spent ${dollars(spent)} of its ${dollars(cap)} cap, and needs more`;
  return {
    waiting: {
      kind: "limit",
      id: null,
      message,
      next: `t3 config set max_ticket_usd ${Math.ceil(Math.max(cap, spent) * 2)}`,
    },
  };
}

/** A review always starts cold. Any other phase picks up its own last conversation. */
function conversationToResume(runs: readonly Run[], phase: Phase, runner: string): RunRequest["resume"] {
  const last = phase === "review" ? undefined : runs.findLast((run) => run.phase === phase && run.conversation);
  if (!last?.conversation || last.runner !== runner) return undefined;
  return {
    conversation: last.conversation,
    costUsd: totalCost(runs.filter((run) => run.conversation === last.conversation)),
  };
}

async function confinement(job: Job, checkouts: readonly Checkout[]) {
  const { context, project, ticket } = job;
  const [only, ...others] = checkouts;
  return {
    cwd: only && others.length === 0 ? only.worktree.path : (ticket.dir ?? ""),
    env: await ticketEnvironment(
      job,
      checkouts.filter(({ worktree }) => worktree.state !== "created").map(({ repo }) => repo),
    ),
    hiddenPaths: [context.home, ...credentialPaths(context.userHome, context.env)],
    readOnlyPaths: checkouts.flatMap(({ worktree }) => [
      join(worktree.path, ".git"),
      resolve(worktree.git_dir ?? "", "../.."),
    ]),
    allowedHosts: project.overlay.allowed_hosts,
  };
}

async function interpret<P extends Phase>(job: Job, phase: P, run: number, outcome: RunOutcome, recorder: RunRecorder) {
  if (outcome.kind !== "finished") await recorder.end(outcome.kind);
  if (outcome.kind === "failed") throw new Failure("failed", [outcome.problem]);
  if (outcome.kind === "over_budget")
    return overBudget(job, totalCost(await listRuns(job.context.store, job.ticket.id)));
  if (outcome.kind === "limited") {
    const until = outcome.resetsAt ? ` until ${new Date(outcome.resetsAt).toISOString()}` : "";
    const waiting = {
      kind: "limit",
      id: null,
      message: `The agent's account is at its usage limit${until}`,
      next: "Wait for it to reset",
    } as const;
    return { waiting, wakeAt: outcome.resetsAt ?? job.context.now() + UNKNOWN_RESET_MS };
  }

  const asked = questionSchema.safeParse(outcome.result);
  if (asked.success) {
    await recorder.end("asked");
    return awaitAnswer(await ask(job, AGENT_QUESTION + run, asked.data.question));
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
  const questions = (await listQuestions(context.store, ticket.id)).filter(({ key }) => key.startsWith(AGENT_QUESTION));
  const unanswered = questions.find(({ state }) => state === "pending");
  if (unanswered) return awaitAnswer(unanswered);
  const earlierRuns = await listRuns(context.store, ticket.id);
  const spent = totalCost(earlierRuns);
  if (spent >= settings.max_ticket_usd) return overBudget(job, spent);

  const { name, runner } = await chooseRunner(context, settings, ticket, phase);
  const prompt = buildPrompt(job, phase, checkouts, questions, sections);
  const run = await context.store.write((tx) => startRun(tx, ticket.id, phase, name));
  // Unfenced, because money that was spent stays spent when the task is taken away.
  const recorder = recordRun(context.store.as("worker"), run, prompt);
  let activity: string = phase;
  let cost = spent;
  context.audience.activity(activity, cost);

  const request: RunRequest = {
    ...(await confinement(job, checkouts)),
    phase,
    prompt,
    resultSchema: resultJsonSchema(phase),
    access: phase === "code" ? "write" : "read",
    resume: conversationToResume(earlierRuns, phase, name),
    budgetUsd: settings.max_ticket_usd - spent,
    timeoutMs: settings.agent_timeout_seconds * 1000,
    signal: context.signal,
    onEvent(event) {
      recorder.note(event);
      if (event.kind === "usage") cost = spent + event.usage.costUsd;
      else if (event.kind !== "conversation") activity = `${phase}: ${clip(event.text, 200)}`;
      context.audience.activity(activity, cost);
    },
  };
  const outcome = await runner.run(request).catch(async (error: unknown) => {
    await recorder.end("interrupted");
    throw error;
  });
  return interpret(job, phase, run, outcome, recorder);
}
