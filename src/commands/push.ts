import * as z from "zod";
import { shortSha } from "../core/text.js";
import { defineCommand } from "../runtime/command.js";
import { expandPath } from "../workflows/files.js";
import { pushBranch } from "../workflows/publish/push-branch.js";
import { renderWaiting, waitingShape } from "./shapes.js";

export const command = defineCommand({
  details:
    "Git gets the token through its environment, and the pre-push hook runs without it. A change to CI, hooks or agent instructions waits for your approval. A default or protected branch is never pushed to.",
  needs: "work",
  input: z.object({
    repo: z.string().optional().describe("The checkout's path; by default the current directory"),
    remote: z.string().optional().describe("By default the repository's own"),
    branch: z.string().optional().describe("By default the current one"),
    force_with_lease: z
      .union([z.literal(true), z.string()])
      .optional()
      .describe("Overwrite the remote branch if it is at this SHA, or by default at one that your branch has had"),
  }),
  output: z.object({
    repo: z.string(),
    remote: z.string(),
    branch: z.string(),
    sha: z.string(),
    waiting: waitingShape.nullable(),
  }),

  async run({ repo = ".", remote, branch, force_with_lease: lease }, context) {
    const value = await pushBranch(
      { ...context, cwd: expandPath(repo, context.cwd, context.userHome) },
      { remote, branch, lease },
    );
    return { status: value.waiting ? "waiting" : "done", value };
  },

  resume: (input) => input,
  render: ({ remote, branch, sha, waiting }, layout) =>
    waiting ? renderWaiting(waiting, layout) : `${branch} on ${remote} is at ${shortSha(sha)}.`,
});
