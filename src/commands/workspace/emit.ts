import * as z from "zod";
import { done } from "../../core/problems.js";
import { isoTime } from "../../core/time.js";
import { defineCommand } from "../../runtime/command.js";
import { listWorktrees } from "../../store/worktrees.js";
import { branchOf, jobFor, nameOf } from "../../workflows/job.js";
import { findTicket } from "../../workflows/tickets/find.js";
import { describeLosses, salvageBranches, survey } from "../../workflows/workspace/holdings.js";
import { ticketsWithWorkspaces } from "../../workflows/workspace/inventory.js";
import { namedOverlay } from "../shapes.js";

export const command = defineCommand({
  details: "These are the facts that cleanup decides by, for a person or an agent to judge what is worth salvaging.",
  needs: "read",
  input: z.object({ ticket: z.string().optional().describe("Only this ticket") }),
  positional: ["ticket"],
  output: z.array(
    z.object({
      ticket: z.string(),
      state: z.string(),
      moved_at: z.string(),
      repo: z.string(),
      path: z.string(),
      branch: z.string(),
      tip: z
        .enum(["in_base", "merged", "pushed", "salvaged", "nowhere"])
        .describe("Where else the branch's commits are"),
      unique: z.array(z.object({ code: z.string(), items: z.array(z.string()) })),
      summary: z.string(),
      saved: z
        .array(z.string())
        .describe("Stashes, rescue branches and edits that t3 set aside. Cleanup leaves these alone"),
      advice: z.enum(["clean", "salvage"]),
    }),
  ),

  async run(input, context) {
    const rows = [];
    const tickets = input.ticket
      ? [await findTicket(context, input.ticket)]
      : await ticketsWithWorkspaces(context, await namedOverlay(context));
    for (const ticket of tickets) {
      const job = await jobFor(context, ticket);
      const branch = branchOf(ticket);
      for (const worktree of (await listWorktrees(context.store, ticket.id)).filter(({ git_dir }) => git_dir)) {
        const { repo, holdings, losses } = await survey(job, worktree);
        const refs = [`refs/heads/${salvageBranches(job)}`, `refs/teatree/aside/${ticket.id}-*`].map((prefix) =>
          repo.git.refsUnder(prefix),
        );
        rows.push({
          ticket: nameOf(job),
          state: ticket.state,
          moved_at: isoTime(ticket.moved_at),
          repo: repo.name,
          path: worktree.path,
          branch,
          tip: holdings.tip,
          unique: losses.map(({ code, items }) => ({ code, items: [...items] })),
          summary: describeLosses(losses) || "nothing unique",
          saved: (await Promise.all([repo.git.stashesOn(branch), ...refs])).flat(),
          advice: losses.length > 0 ? ("salvage" as const) : ("clean" as const),
        });
      }
    }
    return done(rows);
  },

  render: (rows, { table, state }) =>
    rows.length === 0
      ? "No workspaces."
      : table(
          rows.map((row) => [
            row.ticket,
            state(row.state),
            row.repo,
            row.advice,
            [row.summary, ...row.saved].join("; "),
          ]),
          ["ticket", "state", "repo", "advice", "holds"],
        ),
});
