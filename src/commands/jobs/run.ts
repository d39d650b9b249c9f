import * as z from "zod";
import { ticketName } from "../../core/machines/ticket.js";
import { badUsage } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { readSettings } from "../../runtime/settings.js";
import { readTicket } from "../../store/tickets.js";
import { deliverNow, queueDelivery } from "../../workflows/deliver/deliver.js";
import { jobNamed, reposOfJob } from "../../workflows/learning/jobs/schedule.js";
import { startJob } from "../../workflows/learning/jobs/start.js";
import { requirePlace } from "../../workflows/projects/overlays.js";
import { openProject } from "../../workflows/projects/project.js";
import { pendingApprovals } from "../../workflows/tickets/overview.js";
import { approvalShape, describeApproval } from "../approvals/shape.js";
import { renderWaiting, waitingShape } from "../shapes.js";

export const command = defineCommand({
  details:
    "It need not be on or due. It runs on this repository if that is one of the job's, and otherwise on the job's first. Running it again continues a run that waits.",
  needs: "work",
  input: z.object({ name: z.string().describe("The job, as t3 jobs list names it") }),
  positional: ["name"],
  output: z.object({
    ticket: z.string().nullable().describe("Null if there was nothing to read"),
    approvals: z.array(approvalShape),
    waiting: waitingShape.nullable(),
  }),

  async run({ name }, context) {
    const { overlay, root } = await requirePlace(context);
    const project = await openProject(context, overlay);
    const job = jobNamed(overlay, name);
    const repos = reposOfJob(project, job);
    const repo = repos.find(({ config }) => config.path === root) ?? repos[0];
    if (!repo)
      throw badUsage("no_issues", `${job.name} reads issues, and ${overlay.name} is on no forge.`, "t3 jobs list");

    const id = await startJob(context, await readSettings(context, overlay.id), job, repo);
    if (!id) return { status: "done", value: { ticket: null, approvals: [], waiting: null } };
    await queueDelivery(context, id, {});
    const waiting = (await deliverNow(context, { ticket: await readTicket(context.store, id), project }, 0)) ?? null;
    const approvals = (await pendingApprovals(context.store, overlay.id)).filter(({ ticket_id }) => ticket_id === id);
    const value = { ticket: ticketName(id), approvals: approvals.map(describeApproval), waiting };
    return { status: waiting ? "waiting" : "done", value };
  },

  resume: (input) => input,
  render({ ticket, approvals, waiting }, layout) {
    if (waiting) return renderWaiting(waiting, layout);
    if (!ticket) return "There is nothing new to read, so no agent was run.";
    const [first] = approvals;
    return `${ticket} is done. ${first ? `t3 approvals show ${first.id} shows what it suggests.` : "Nothing waits for you."}`;
  },
});
