import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { inert } from "../../core/text.js";
import type { Feedback } from "../../core/ticket.js";
import type { Job } from "../job.js";
import { leaksInWork } from "../leaks/commits.js";
import { refuseLeaks } from "../leaks/gates.js";
import { type Checkout, followHead, listed, record, uncommitted } from "../workspace/checkout.js";
import { entryFor } from "../workspace/footprint.js";
import { runHook } from "../workspace/git-hooks.js";
import type { CommandFailure } from "../workspace/project-code.js";

const MAX_LEAKS = 50;

export type Objection = Pick<Feedback, "source" | "text">;

export const describeFailure = ({ repo }: Checkout, { command, log }: CommandFailure): string =>
  `In ${repo.name}, ${command} failed:\n\n${log}`;

/** A file that was taken out of the index and is now ignored is still on disk, and staging would put it back. */
function withoutIgnored({ status }: Checkout, paths: readonly string[]): string[] {
  const ignored = new Set(status.ignored);
  return paths.filter((path) => !entryFor(ignored, path));
}

/** Nothing is staged yet, so ignoring a file is one way to mend it. Whose name is on the commit is not the agent's affair. */
async function objectionToLeaks(
  { context }: Job,
  checkout: Checkout,
  paths: readonly string[],
  message: string,
): Promise<Objection | undefined> {
  const leaks = await leaksInWork(context, checkout, paths, message);
  refuseLeaks(leaks.filter(({ code }) => code === "author_identity"));
  const findings = leaks.slice(0, MAX_LEAKS).map((leak) => leak.message);
  const advice = "Take out every occurrence. If the message is at fault, give a `commit_message` of your own.";
  return leaks.length > 0 ? { source: "leak", text: [...findings, advice].join("\n") } : undefined;
}

/** Commits whatever the agent left in a worktree, if the leak gates and the repository's hooks agree. */
export async function commitWork(job: Job, checkout: Checkout, message: string): Promise<Objection | undefined> {
  await followHead(job, checkout);
  const { git, repo, status, worktree } = checkout;
  const work = uncommitted(checkout);
  if (work.length === 0 && !status.merging) return undefined;
  const paths = withoutIgnored(checkout, work);
  const nested = paths.filter((path) => path.endsWith("/"));
  if (nested.length > 0)
    return {
      source: "gate",
      text: `A git repository cannot be committed inside ${repo.name}. Remove ${listed(nested)}.`,
    };

  const leak = await objectionToLeaks(job, checkout, paths, inert(message));
  if (leak) return leak;
  // Before staging, which would erase the only trace of a conflict that a stash left.
  const marked = status.merging || status.hasConflicts ? await git.conflictMarkers() : [];
  if (marked.length > 0)
    return { source: "conflict", text: `Conflict markers remain in ${repo.name}: ${listed(marked)}.` };
  await git.stage(paths);

  const messageFile = join(worktree.git_dir ?? "", "COMMIT_EDITMSG");
  writeFileSync(messageFile, `${inert(message).trim()}\n`);
  const refusal =
    (await runHook(job, checkout, "pre-commit")) ??
    (await runHook(job, checkout, "prepare-commit-msg", [messageFile, "message"])) ??
    (await runHook(job, checkout, "commit-msg", [messageFile]));
  if (refusal) return { source: "hook", text: describeFailure(checkout, refusal) };
  // A hook ran, and may have reformatted files without staging them.
  if (checkout.status !== status) await git.stage(withoutIgnored(checkout, checkout.status.changed));

  const finalMessage = readFileSync(messageFile, "utf8");
  const { commit_pattern } = repo.config;
  if (commit_pattern && !status.merging && !new RegExp(commit_pattern, "u").test(finalMessage.trim())) {
    return {
      source: "gate",
      text: `In ${repo.name}, the commit message does not match /${commit_pattern}/:\n${finalMessage}`,
    };
  }
  const head = await git.commit(finalMessage);
  checkout.status = await git.status();
  await (status.merging ? followHead(job, checkout) : record(job, checkout, { head }));
  return undefined;
}
