import * as z from "zod";
import { defineCommand } from "../../runtime/command.js";
import { nameOf } from "../../workflows/job.js";
import { repoNamed } from "../../workflows/projects/project.js";
import { sweepWorkspace } from "../../workflows/workspace/cleanup.js";
import { jobHere, requireIdle } from "../../workflows/workspace/here.js";
import { cleaningResult, cleaningShape, dryRunInput, renderCleaning, ticketOrHere } from "./shape.js";

export const command = defineCommand({
  details:
    "It stops the services, then removes each worktree with its branch, database and ports. A worktree that holds anything that exists nowhere else is kept.",
  needs: "work",
  input: z.object({
    ticket: ticketOrHere,
    repo: z.array(z.string()).optional().describe("Only this repository"),
    dry_run: dryRunInput,
  }),
  positional: ["ticket"],
  output: cleaningShape,
  async run({ ticket, repo, dry_run }, context) {
    const job = await jobHere(context, ticket);
    await requireIdle(job);
    const worktrees = await sweepWorkspace(job, {
      dryRun: dry_run,
      repos: repo?.map((name) => repoNamed(job.project, name).name),
    });
    return cleaningResult(
      { ticket: nameOf(job), dry_run, worktrees },
      `t3 workspace salvage ${nameOf(job)} saves that elsewhere, and then removes it.`,
    );
  },
  render: renderCleaning,
});
