import * as z from "zod";
import { badUsage } from "../core/problems.js";
import { type AgentChoice, parseAgentChoice } from "../core/runner-spec.js";
import { defineCommand } from "../runtime/command.js";
import type { Context } from "../runtime/context.js";
import type { Parked } from "../runtime/scheduler.js";
import type { Evidence, Ticket } from "../store/schema.js";
import { cancelTasks } from "../store/tasks.js";
import { moveTicket } from "../store/tickets.js";
import { judgeChanges } from "../workflows/deliver/review.js";
import { changesOf } from "../workflows/deliver/step.js";
import { jobFor, nameOf } from "../workflows/job.js";
import { locatePull, ticketOfPull } from "../workflows/pulls/locate.js";
import { postReview, reviewJob, reviewPull } from "../workflows/pulls/review-pull.js";
import { isAdversarial } from "../workflows/pulls/trust.js";
import { findTicket } from "../workflows/tickets/find.js";
import { requireIdle } from "../workflows/workspace/here.js";
import { openWorkspace } from "../workflows/workspace/provision.js";
import { lines, renderWaiting, waitingShape } from "./shapes.js";

async function reviewTicket(
  context: Context,
  ticket: Ticket,
  agent: AgentChoice | undefined,
): Promise<Evidence | Parked> {
  const job = await jobFor(context, {
    ...ticket,
    options: { ...ticket.options, agent: agent ?? ticket.options.agent },
  });
  await requireIdle(job);
  const checkouts = await openWorkspace(job);
  const verdict = await judgeChanges(job, checkouts, await changesOf(job, checkouts));
  if ("passed" in verdict && verdict.passed && ticket.state === "tested") {
    await context.store.write((tx) =>
      cancelTasks(tx, ticket.id).then(() => moveTicket(tx, ticket.id, "review", "Review approved")),
    );
  }
  return verdict;
}

const describe = (verdict: Evidence | Parked) =>
  "waiting" in verdict
    ? { sha: null, verdict: null, findings: "", waiting: verdict.waiting }
    : {
        sha: verdict.sha,
        verdict: verdict.passed ? ("approve" as const) : ("changes" as const),
        findings: verdict.detail,
        waiting: null,
      };

export const command = defineCommand({
  details:
    "A fresh, read-only run reads the diff, and none of the change's code is run. A commit is reviewed once. Nothing is posted without --post and your approval of its words.",
  needs: "work",
  alsoNeeds: ({ agent }) => (agent ? ["configure"] : []),
  input: z.object({
    pr: z.string().min(1).describe("A pull request's URL or number, or a ticket such as T3"),
    post: z.boolean().default(false).describe("Post the review on the pull request"),
    agent: z.string().optional().describe("The runner that reviews"),
  }),
  positional: ["pr"],
  output: z.object({
    ticket: z.string(),
    sha: z.string().nullable(),
    verdict: z.enum(["approve", "changes"]).nullable(),
    findings: z.string(),
    adversarial: z.boolean().describe("The repository is public, and the author is not one of your identities"),
    posted: z.boolean(),
    waiting: waitingShape.nullable(),
  }),

  async run({ pr, post, ...input }, context) {
    const agent = input.agent ? parseAgentChoice([input.agent]) : undefined;
    const own = /^t\d+$/i.test(pr)
      ? await findTicket(context, pr)
      : pr.startsWith("local://")
        ? await ticketOfPull(context, pr)
        : undefined;
    if (own) {
      if (post) throw badUsage("bad_usage", "--post needs a pull request on a forge.", "Give its URL.");
      const value = {
        ticket: nameOf({ ticket: own }),
        adversarial: false,
        posted: false,
        ...describe(await reviewTicket(context, own, agent)),
      };
      return { status: value.waiting ? "waiting" : "done", value };
    }

    const located = await locatePull(context, pr);
    const job = await reviewJob(context, located, agent);
    const verdict = await reviewPull(job, located);
    const parked = "waiting" in verdict ? verdict : post ? await postReview(job, located, verdict) : undefined;
    const adversarial = await isAdversarial(job, located.repo, located.pull.author);
    const value = {
      ticket: nameOf(job),
      ...describe(verdict),
      adversarial,
      posted: post && !parked,
      waiting: parked?.waiting ?? null,
    };
    return { status: parked ? "waiting" : "done", value };
  },

  resume: (input) => input,

  render: ({ sha, verdict, findings, adversarial, posted, waiting }, layout) =>
    lines(
      adversarial &&
        layout.strong("Adversarial: the repository is public, and the author is not one of your identities."),
      verdict && `${sha} is ${layout.state(verdict === "approve" ? "approved" : "rejected")}.`,
      findings,
      posted && "The review is posted.",
      waiting && renderWaiting(waiting, layout),
    ),
});
