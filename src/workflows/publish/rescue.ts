import { Failure, messageOf } from "../../core/problems.js";
import { clip, oneLine } from "../../core/text.js";
import { seekPermit, spendPermit } from "../../runtime/outside-writes.js";
import type { Job } from "../job.js";
import { hookIn, runHook } from "../workspace/git-hooks.js";
import type { Survey } from "../workspace/holdings.js";
import { type Delivery, describePushes, type Outgoing, push, sensitivePaths, vetPush } from "./outgoing.js";

async function attempt(job: Job, { repo, worktree, checkout }: Survey, branch: string, sha: string, dryRun: boolean) {
  const { context, settings, ticket } = job;
  const remote = await repo.remote();
  if (!remote) return "there is no remote";
  const outgoing: Outgoing = { repo, branch, sha, base: worktree.base_sha, published: undefined, checks: [] };
  // A rescue commit is made afresh on every attempt, so an approval of one could never be used.
  const sensitive = await sensitivePaths(outgoing);
  if (sensitive.length > 0)
    return `it changes ${sensitive.join(", ")}, which takes a salvage without --push and then t3 push`;
  const delivery: Delivery = {
    remote,
    runHook: checkout
      ? (args, input) => runHook(job, checkout, "pre-push", args, input)
      : hookIn(job, repo, repo.config.path),
  };
  if (dryRun) {
    const failure = await vetPush(context, outgoing, delivery);
    if (!failure) await repo.git.rehearsePush(remote, branch, sha);
    return failure?.log;
  }

  const { what, ...shown } = describePushes([outgoing]);
  // The person who asked for this push has approved it, whatever the mode.
  const permit = await seekPermit(
    context,
    ticket,
    "push",
    { policy: { ...settings, mode: "auto" } },
    { ...shown, summary: `Push ${what} to ${branch}`, detail: "" },
  );
  if ("waiting" in permit) return permit.waiting.next;
  const outcome = await push(context, permit, outgoing, delivery);
  if (outcome.kind !== "pushed")
    return outcome.kind === "hook_refused" ? outcome.failure.log : "the remote has such a branch already";
  await spendPermit(context, permit);
  return undefined;
}

/** Pushes a rescue branch, or in a dry run finds out whether it could. Gives the reason if not. */
export async function pushRescue(
  job: Job,
  found: Survey,
  branch: string,
  sha: string,
  dryRun: boolean,
): Promise<string | undefined> {
  const reason = await attempt(job, found, branch, sha, dryRun).catch((error: unknown) =>
    error instanceof Failure ? messageOf(error) : Promise.reject(error),
  );
  return reason && `the rescue push fails: ${clip(oneLine(reason), 400)}`;
}
