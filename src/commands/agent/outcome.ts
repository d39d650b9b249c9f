import * as z from "zod";
import type { Clarity } from "../../core/clarify.js";
import { type Problem, type Result, setbackOf } from "../../core/problems.js";
import { dollars } from "../../core/text.js";
import type { Layout } from "../../runtime/command.js";
import type { Context } from "../../runtime/context.js";
import { readApproval } from "../../store/approvals.js";
import { readRun, type Run } from "../../store/runs.js";
import { costWithSubagents, recordOf } from "../../workflows/agent/records.js";
import type { Attempt } from "../../workflows/agent/start.js";
import { lines, paragraphs, renderWaiting, waitingShape } from "../shapes.js";

export const clarityShape = z.object({
  ambiguity: z.number().describe("From 0 to 1"),
  missing: z.array(z.string()),
  question: z.string().nullable().describe("Null when the task is concrete enough"),
});

export const describeClarity = ({ ambiguity, missing, question }: Clarity) => ({ ambiguity, missing, question });

export const renderClarity = ({ ambiguity, missing, question }: z.output<typeof clarityShape>): string =>
  `${question ? "Needs clarification" : "Concrete enough"}: ambiguity ${ambiguity.toFixed(1)}${missing.length > 0 ? `, with no ${missing.join(" or ")} stated` : ""}`;

export const tooVague = (question: string): Problem[] => [
  {
    code: "needs_clarification",
    message: `The task is too vague. ${question}`,
    next: "Say so in the task, and run it again.",
  },
];

export const pendingShape = z.object({
  call_id: z.string().nullable().describe("Of the call that waits for approval"),
  preview: z.string().nullable().describe("Its whole command or diff"),
  waiting: waitingShape.nullable(),
});

const nothingPending = { call_id: null, preview: null, waiting: null };

export async function describePending({ store }: Context, run: Run): Promise<z.output<typeof pendingShape>> {
  if (!run.waiting) return nothingPending;
  const { call_id = null, ...waiting } = run.waiting;
  if (!waiting.id) return { ...nothingPending, waiting };
  const { state, detail } = await readApproval(store, waiting.id);
  return state === "pending" ? { call_id, preview: detail, waiting } : nothingPending;
}

export const renderPending = ({ call_id, preview, waiting }: z.output<typeof pendingShape>, layout: Layout): string =>
  paragraphs(
    preview && layout.diff(preview.trimEnd()),
    lines(call_id && `call_id: ${call_id}`, waiting && renderWaiting(waiting, layout)),
  );

export const outcomeShape = pendingShape.extend({
  run_id: z.int().nullable().describe("Null if it did not start"),
  status: z.string().describe("A run's status, needs_clarification, or not_started at a limit"),
  answer: z.string().nullable(),
  auto_approved_call_id: z.string().nullable(),
  cost_usd: z.number(),
  clarification: clarityShape.nullable(),
});

type Outcome = z.output<typeof outcomeShape>;

const unstarted = {
  ...nothingPending,
  run_id: null,
  answer: null,
  auto_approved_call_id: null,
  cost_usd: 0,
  clarification: null,
};

export function refuseVague(clarity: Clarity | undefined): Result<Outcome> | undefined {
  if (!clarity?.question) return undefined;
  const value = { ...unstarted, status: "needs_clarification", clarification: describeClarity(clarity) };
  return { status: "usage", problems: tooVague(clarity.question), value };
}

export async function reportAttempt(context: Context, attempt: Attempt): Promise<Result<Outcome>> {
  if ("waiting" in attempt)
    return { status: "waiting", value: { ...unstarted, status: "not_started", waiting: attempt.waiting } };
  const run = await recordOf(context, await readRun(context.store, attempt.run));
  const value = {
    ...unstarted,
    ...(await describePending(context, run)),
    run_id: run.id,
    status: run.status,
    answer: run.outcome === "finished" ? run.summary : null,
    auto_approved_call_id: attempt.autoApproved ?? null,
    cost_usd: await costWithSubagents(context.store, run),
  };
  if (attempt.failure) return { ...setbackOf(attempt.failure), value };
  return run.waiting
    ? { status: "waiting", value: { ...value, waiting: waitingShape.parse(run.waiting) } }
    : { status: "done", value };
}

export const renderOutcome = (outcome: Outcome, layout: Layout): string =>
  paragraphs(
    outcome.auto_approved_call_id && `Approved the call ${outcome.auto_approved_call_id}.`,
    outcome.answer,
    renderPending(outcome, layout),
    outcome.run_id !== null &&
      `Run ${outcome.run_id} is ${layout.state(outcome.status)}, and cost ${dollars(outcome.cost_usd)}.`,
  );
