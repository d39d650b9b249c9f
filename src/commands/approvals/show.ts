import * as z from "zod";
import { done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { readApproval } from "../../store/approvals.js";
import { readTicket } from "../../store/tickets.js";
import { repoNamed } from "../../workflows/projects/project.js";
import { withProject } from "../../workflows/tickets/intake.js";
import { lines, paragraphs } from "../shapes.js";
import { approvalInput, approvalShape, describeApproval } from "./shape.js";

export const command = defineCommand({
  needs: "read",
  input: approvalInput,
  positional: ["id"],
  output: approvalShape.extend({
    title: z.string(),
    detail: z.string(),
    commits: z.array(z.object({ repo: z.string(), base: z.string(), sha: z.string(), diff: z.string() })),
  }),

  async run({ id }, context) {
    const approval = await readApproval(context.store, id);
    const { ticket, project } = await withProject(context, await readTicket(context.store, approval.ticket_id));
    const commits = approval.commits.map(async (commit) => ({
      ...commit,
      diff: await repoNamed(project, commit.repo).git.diff(commit.base, commit.sha),
    }));
    return done({
      ...describeApproval(approval),
      title: ticket.title,
      detail: approval.detail,
      commits: await Promise.all(commits),
    });
  },

  render: (approval, { strong, state, diff }) =>
    paragraphs(
      ...approval.commits.map((commit) => lines(strong(`${commit.repo} at ${commit.sha}`), diff(commit.diff))),
      lines(
        `${strong(`Approval ${approval.id}`)} for ${approval.ticket} is ${state(approval.state)}: ${approval.title}`,
        approval.summary,
      ),
      approval.detail,
    ),
});
