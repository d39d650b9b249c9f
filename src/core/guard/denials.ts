import { authorize } from "../permissions.js";
import type { Problem } from "../problems.js";
import { withoutCredential } from "../remotes.js";
import { UNKNOWN } from "../shell/expand.js";
import { clip, oneLine } from "../text.js";

function reasonOf(...question: Parameters<typeof authorize>): string {
  const verdict = authorize(...question);
  return "reason" in verdict ? verdict.reason : "";
}

const IN_A_WORKTREE =
  "t3 workspace ticket TICKET makes a worktree to work in. t3 workspace list shows those that exist.";

/** Why each kind of call is stopped, and what to do instead. */
const denials = {
  raw_merge: [`merges past the merge gate, and ${reasonOf("agent", "merge")}`, "t3 ticket merge"],
  raw_pull_request: ["opens a pull request past the checks and the review", "t3 pr create"],
  raw_post: ["posts in the user's name, past their approval and the leak gates", "t3 post URL --body TEXT"],
  protected_branch: [
    `changes a protected branch, and ${reasonOf("worker", "push", { protectedBranch: true })}`,
    "Commit on the ticket's branch, then run t3 pr create and t3 ticket merge.",
  ],
  unclear_push: ["pushes to a branch whose name is not known until it runs", "Spell the branch out, or run t3 push."],
  unscanned_push: [
    "would push commits that do not exist yet, so the leak gates cannot read them",
    "Make the commits first. Then run t3 push, or git push as a command of its own.",
  ],
  skipped_hooks: [
    "skips or disables the repository's git hooks",
    "Fix what the hook objects to, and commit with it on. t3 push then runs the pre-push hook.",
  ],
  main_clone: ["changes the main clone, which is the user's own", IN_A_WORKTREE],
  reconfigures: [
    `reaches into t3's own configuration, and ${reasonOf("agent", "configure")}`,
    "Read it with t3 config list or t3 status. Ask the user to make the change in their own terminal.",
  ],
  hides_agent: [
    "hides from t3 that an agent is calling",
    "Run t3 with the environment as it is. t3 approvals list shows what waits for the user.",
  ],
  unreadable: ["does not parse, so the guard cannot tell what it runs", "Correct it. t3 --help lists t3's commands."],
} satisfies Record<string, [why: string, next: string]>;

export type Offence = keyof typeof denials;

/** `subject` is the path, or the words that identify the call. Leave out the values of flags, which may be secrets. */
export function denial(code: Offence, ...subject: readonly string[]): Problem {
  const [why, next] = denials[code];
  return {
    code,
    message: `\`${clip(oneLine(subject.map(withoutCredential).join(" ").replaceAll(UNKNOWN, "…")), 160)}\` ${why}.`,
    next,
  };
}
