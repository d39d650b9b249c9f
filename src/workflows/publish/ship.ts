import { hash } from "node:crypto";
import { seekPermit } from "../../runtime/outside-writes.js";
import { latestPullRequest } from "../../store/pull-requests.js";
import { passedChecks } from "../deliver/checks.js";
import { describeFailure } from "../deliver/commit.js";
import { changesOf, type Outcome, sendBack } from "../deliver/step.js";
import { branchOf, type Job } from "../job.js";
import { followRenamedBase, takeInPushes } from "../merge/catch-up.js";
import type { Checkout } from "../workspace/checkout.js";
import { runHook } from "../workspace/git-hooks.js";
import { openPull, refreshPullText, refuseIfClosed } from "./open-pull.js";
import { describePushes, type Outgoing, push, sensitivePaths } from "./outgoing.js";
import { pullObjections } from "./pull-rules.js";
import { pullText } from "./pull-text.js";

/** A gate or a hook said no. Nothing was published of that change. */
export interface Objections {
  source: "gate" | "hook";
  objections: string[];
}

async function outgoingOf(job: Job, checkout: Checkout): Promise<Outgoing> {
  const { repo, worktree } = checkout;
  const branch = branchOf(job.ticket);
  const { remote } = repo.hosting;
  const published = remote
    ? await repo.git.resolve(`refs/remotes/${remote}/${branch}`)
    : (await latestPullRequest(job.context.store, job.ticket.id, repo.name))?.head;
  return {
    repo,
    branch,
    published,
    sha: worktree.head,
    base: worktree.base_sha,
    checks: await passedChecks(job, checkout),
  };
}

/** Passes every change through its gates, then pushes each and gives it a pull request. */
export async function publish(job: Job, checkouts: Checkout[]): Promise<Outcome | Objections> {
  const { context, ticket, settings } = job;
  const parts = [];
  const objections = [];
  const changes = await changesOf(job, checkouts);
  await followRenamedBase(job, changes);
  for (const checkout of changes) {
    if (context.actor !== "person") await refuseIfClosed(job, checkout);
    const text = await pullText(job, checkout);
    objections.push(...(await pullObjections(job, checkouts, checkout, text)));
    parts.push({ checkout, text, outgoing: await outgoingOf(job, checkout) });
  }
  if (objections.length > 0) return { source: "gate", objections };

  const pushes = parts.map(({ outgoing }) => outgoing);
  const { what, commits, target: shas } = describePushes(pushes);
  const target = {
    policy: settings,
    fromStranger: ticket.text.fromStranger,
    protectedBranch: parts.some(({ checkout }) => checkout.worktree.base === ticket.branch),
    sensitivePaths: (await Promise.all(pushes.map(sensitivePaths))).flat(),
  };
  const detail = parts.map(({ text }) => `${text.title}\n\n${text.body}`).join("\n\n");
  const permit = await seekPermit(context, ticket, "push", target, {
    commits,
    // The approval is for the words as well as the commits.
    target: `${shas} ${hash("sha256", JSON.stringify(ticket.words))}`,
    detail,
    summary: `Push ${what} for a pull request`,
  });
  if ("waiting" in permit) return permit;

  const opened = [];
  for (const { checkout, outgoing } of parts) {
    const remote = await checkout.repo.remote();
    const outcome =
      remote &&
      (await push(context, permit, outgoing, {
        remote,
        runHook: (args, input) => runHook(job, checkout, "pre-push", args, input),
      }));
    if (outcome?.kind === "hook_refused")
      return { source: "hook", objections: [describeFailure(checkout, outcome.failure)] };
    const tookIn = outcome?.kind === "behind" && (await takeInPushes(job, checkouts, checkout));
    if (tookIn) return tookIn;
    opened.push({ checkout, pull: await openPull(job, permit, checkout) });
  }
  for (const { checkout, pull } of opened) await refreshPullText(job, permit, checkout, pull);
  return {
    move: "ship",
    note: `Published ${opened.map(({ pull }) => pull.url).join(" and ")}`,
    spend: permit.approval,
  };
}

export async function ship(job: Job, checkouts: Checkout[]): Promise<Outcome> {
  const outcome = await publish(job, checkouts);
  return "objections" in outcome ? sendBack(job, checkouts, outcome.source, outcome.objections.join("\n\n")) : outcome;
}
