import * as z from "zod";
import { defineCommand } from "../../runtime/command.js";
import { nameOf } from "../../workflows/job.js";
import { pushRescue } from "../../workflows/publish/rescue.js";
import { jobHere, requireIdle } from "../../workflows/workspace/here.js";
import { salvageWorkspace } from "../../workflows/workspace/salvage.js";
import { lines } from "../shapes.js";
import { cleaningResult, cleaningShape, dryRunInput, renderCleaning, ticketOrHere, verdictShape } from "./shape.js";

export const command = defineCommand({
  details:
    "Commits and uncommitted work go onto a t3-salvage/ branch. Ignored files may be secret, so they go into t3's own folder.",
  needs: "steer",
  input: z.object({
    ticket: ticketOrHere,
    push: z.boolean().default(false).describe("Push the rescue branch too, and keep the worktree if that fails"),
    dry_run: dryRunInput,
  }),
  positional: ["ticket"],
  output: cleaningShape.extend({
    push: z.boolean().describe("Each branch is on the remote too"),
    worktrees: z.array(verdictShape.extend({ branch: z.string().nullable(), folder: z.string().nullable() })),
  }),

  async run({ ticket, push, dry_run }, context) {
    const job = await jobHere(context, ticket);
    await requireIdle(job);
    const worktrees = await salvageWorkspace(job, {
      dryRun: dry_run,
      publish: push ? (...rescue) => pushRescue(job, ...rescue, dry_run) : undefined,
    });
    return cleaningResult(
      { ticket: nameOf(job), dry_run, push, worktrees },
      "Deal with that by hand, then run the command again.",
    );
  },

  render(salvage) {
    const saved = salvage.dry_run ? "Would save" : "Saved";
    const places = salvage.worktrees.flatMap(({ repo, branch, folder }) => [
      branch && `${saved} ${repo}'s work on the branch ${branch}${salvage.push ? ", here and on the remote" : ""}`,
      folder && `${saved} ${repo}'s ignored files in ${folder}`,
    ]);
    return lines(...places, renderCleaning(salvage));
  },
});
