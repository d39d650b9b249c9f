import { remark } from "../../runtime/context.js";
import { awaitEffect, readAttempt } from "../../runtime/outside-writes.js";
import { latestPullRequest } from "../../store/pull-requests.js";
import type { PullRequest } from "../../store/schema.js";
import type { Job } from "../job.js";
import type { Checkout } from "../workspace/checkout.js";
import { recordReading } from "./gate.js";

export const mergeKey = ({ ticket_id, repo, head }: Pick<PullRequest, "ticket_id" | "repo" | "head">) =>
  `merge ${ticket_id} ${repo} ${head}`;

async function isOnBase({ repo, worktree }: Checkout): Promise<boolean> {
  const tip = await repo.fetch(worktree.base);
  if (!tip || tip === worktree.base_sha) return false;
  const merged = await repo.git.mergeTree(worktree.head, tip);
  return merged !== undefined && merged === (await repo.git.resolve(`${tip}^{tree}`));
}

/**
 * A request to merge whose answer never came gets time to finish. Gitea moves the base first and marks the pull request
 * afterwards. If it is cut short or fails in between, it would take a second request and add a second commit. So in the
 * end the base is the judge.
 */
export async function settleInterruptedMerge(job: Job, checkout: Checkout): Promise<void> {
  const { context, ticket } = job;
  const { repo, worktree } = checkout;
  const record = repo.hosting.kind === "hosted" && (await latestPullRequest(context.store, ticket.id, repo.name));
  const attempt = await readAttempt(context.store, mergeKey(worktree));
  if (!record || !attempt || attempt.state === "done") return;

  const read = async () => (await repo.forge()).readPull(record.number);
  const hasShown = await awaitEffect(context, mergeKey(worktree), () =>
    read().then(({ state, queued }) => state !== "open" || queued || undefined),
  );
  if (hasShown) return;
  const live = await read();
  if (live.state !== "open" || live.head !== worktree.head || !(await isOnBase(checkout))) return;
  await remark(
    context,
    ticket.id,
    `${record.url} is on ${worktree.base}, though the forge has not marked it as merged`,
  );
  await recordReading(job, checkout, { ...live, state: "merged" });
}
