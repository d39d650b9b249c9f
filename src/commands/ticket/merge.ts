import * as z from "zod";
import { setbackOf, type Waiting } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { inspectMerge, mergeInspected } from "../../workflows/merge/inspect.js";
import { jobHere } from "../../workflows/workspace/here.js";
import { lines, readStanding, renderWaiting, standingShape } from "../shapes.js";
import { dryRunInput, ticketOrHere } from "../workspace/shape.js";

export const command = defineCommand({
  details:
    "It reads the head, base, draft state, checks, mergeability and requested changes from the forge, and hands it the cleared SHA.",
  needs: "work",
  input: z.object({
    ticket: ticketOrHere,
    dry_run: dryRunInput,
    wait: z.number().min(0).default(1800).describe("Seconds to wait for CI after merging in a base that has moved"),
  }),
  positional: ["ticket"],
  output: standingShape.extend({
    would: z
      .object({ needs_approval: z.string().nullable(), behind: z.array(z.string()) })
      .nullable()
      .describe("What a dry run found, besides obstacles"),
  }),

  async run({ ticket, dry_run, wait }, context) {
    const job = await jobHere(context, ticket);
    const inspection = await inspectMerge(job);
    const would = dry_run ? { needs_approval: inspection.needsApproval, behind: inspection.behind } : null;
    const report = async (waiting?: Waiting) => ({ ...(await readStanding(context, job.ticket.id, waiting)), would });
    try {
      const waiting = await mergeInspected(job, inspection, { dryRun: dry_run, waitSeconds: wait });
      return { status: waiting ? "waiting" : "done", value: await report(waiting) };
    } catch (error) {
      return { ...setbackOf(error), value: await report() };
    }
  },

  resume: (input) => input,

  render: ({ ticket, state, pull_requests, would, waiting }, layout) =>
    lines(
      `${layout.strong(ticket)} is ${layout.state(state)}.`,
      ...pull_requests.map((pull) => `${pull.url} at ${pull.head} is ${layout.state(pull.state)}.`),
      would &&
        would.behind.length > 0 &&
        `The base of ${would.behind.join(" and ")} has moved, and would be merged in and checked first.`,
      would?.needs_approval && `It would wait for your approval, because ${would.needs_approval}.`,
      would && "This was a dry run: nothing merged.",
      waiting && renderWaiting(waiting, layout),
    ),
});
