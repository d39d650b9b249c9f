import * as z from "zod";
import { done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { diffOf } from "../../runtime/outside-writes.js";
import { readApproval } from "../../store/approvals.js";
import { type Commit, latestEvidence } from "../../store/evidence.js";
import type { Reader } from "../../store/store.js";
import { readTicket } from "../../store/tickets.js";
import { lines, paragraphs } from "../shapes.js";
import { approvalInput, approvalShape, describeApproval } from "./shape.js";

const judged = ["checks", "review", "e2e"] as const;

async function evidenceOf(reader: Reader, commit: Commit) {
  const found = [];
  for (const kind of judged) {
    const row = await latestEvidence(reader, commit, kind);
    if (row) found.push({ kind, passed: Boolean(row.passed), detail: row.detail });
  }
  return found;
}

export const command = defineCommand({
  needs: "read",
  input: approvalInput,
  positional: ["id"],
  output: approvalShape.extend({
    title: z.string(),
    detail: z.string(),
    commits: z.array(
      z.object({
        repo: z.string(),
        base: z.string(),
        sha: z.string(),
        diff: z.string(),
        evidence: z.array(z.object({ kind: z.enum(judged), passed: z.boolean(), detail: z.string() })),
      }),
    ),
  }),

  async run({ id }, context) {
    const approval = await readApproval(context.store, id);
    const ticket = approval.ticket_id ? await readTicket(context.store, approval.ticket_id) : undefined;
    const commits = approval.commits.map(async ({ path, ...commit }) => ({
      ...commit,
      diff: await diffOf(context, { path, ...commit }),
      evidence: ticket
        ? await evidenceOf(context.store, { ticket_id: ticket.id, repo: commit.repo, head: commit.sha })
        : [],
    }));
    return done({
      ...describeApproval(approval),
      title: ticket?.title ?? approval.subject,
      detail: approval.detail,
      commits: await Promise.all(commits),
    });
  },

  render: (approval, { strong, state, diff }) =>
    paragraphs(
      ...approval.commits.map((commit) => lines(strong(`${commit.repo} at ${commit.sha}`), diff(commit.diff))),
      lines(
        `${strong(`Approval ${approval.id}`)}${approval.ticket ? ` for ${approval.ticket}` : ""} is ${state(approval.state)}: ${approval.title}`,
        approval.summary,
      ),
      approval.detail,
    ),
});
