import { setTimeout as sleep } from "node:timers/promises";
import { remark } from "../../runtime/context.js";
import { unfinishedSince } from "../../runtime/outside-writes.js";
import { latestPullRequest } from "../../store/pull-requests.js";
import type { Job } from "../job.js";
import type { Checkout } from "../workspace/checkout.js";
import { recordReading } from "./gate.js";

const GRACE_MS = 30_000;
const POLL_MS = 1000;

export const mergeKey = ({ worktree }: Checkout) => `merge ${worktree.ticket_id} ${worktree.repo} ${worktree.head}`;

async function isOnBase({ repo, worktree }: Checkout): Promise<boolean> {
  const tip = await repo.fetch(worktree.base);
  if (!tip || tip === worktree.base_sha) return false;
  const merged = await repo.git.mergeTree(worktree.head, tip);
  return merged !== undefined && merged === (await repo.git.resolve(`${tip}^{tree}`));
}

/**
 * Gitea moves the base first and marks the pull request afterwards, and in between it would take a second request and
 * add a second commit. So a request whose answer never came gets time to finish, and then the base is the judge.
 */
export async function settleInterruptedMerge(job: Job, checkout: Checkout): Promise<void> {
  const { context, ticket } = job;
  const { repo, worktree } = checkout;
  if (repo.hosting.kind !== "hosted" || repo.hosting.forge.kind !== "gitea") return;
  const since = await unfinishedSince(context.store, mergeKey(checkout));
  const record = since === undefined ? undefined : await latestPullRequest(context.store, ticket.id, repo.name);
  if (since === undefined || !record) return;

  const forge = await repo.forge();
  let live = await forge.readPull(record.number);
  for (let left = since + GRACE_MS - context.now(); left > 0 && live.state === "open"; left -= POLL_MS) {
    await sleep(POLL_MS, undefined, { signal: context.signal });
    live = await forge.readPull(record.number);
  }
  if (live.state !== "open" || live.head !== worktree.head || !(await isOnBase(checkout))) return;
  await remark(
    context,
    ticket.id,
    `${record.url} is on ${worktree.base}, though the forge has not marked it as merged`,
  );
  await recordReading(job, checkout, { ...live, state: "merged" });
}
