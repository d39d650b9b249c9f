import { hash } from "node:crypto";
import { join } from "node:path";
import { allows } from "../../core/machines/machine.js";
import { ticketMachine } from "../../core/machines/ticket.js";
import { failed, refused } from "../../core/problems.js";
import type { AgentChoice } from "../../core/runner-spec.js";
import { shortSha } from "../../core/text.js";
import { noFootprint } from "../../core/ticket.js";
import type { Context } from "../../runtime/context.js";
import { seekPermit, spendPermit, writeOutside } from "../../runtime/outside-writes.js";
import type { Parked } from "../../runtime/scheduler.js";
import { readSettings } from "../../runtime/settings.js";
import { latestEvidence } from "../../store/evidence.js";
import { withLock } from "../../store/locks.js";
import type { Evidence } from "../../store/schema.js";
import { addTicket, moveTicket, readTicket, updateTicket } from "../../store/tickets.js";
import { judgeChanges } from "../deliver/review.js";
import { chooseRunner } from "../deliver/runners.js";
import { expandPath } from "../files.js";
import { type Job, nameOf } from "../job.js";
import { harmless } from "../publish/pull-text.js";
import { secretInText } from "../publish/secrets.js";
import { type Checkout, lookAt } from "../workspace/checkout.js";
import { requireIdle } from "../workspace/here.js";
import { type LocatedPull, ticketFromPull, ticketOfPull } from "./locate.js";

/** The ticket that the review goes on record under: the one that has the pull request, or else one for reviews of it. */
export async function reviewJob(context: Context, located: LocatedPull, agent: AgentChoice | undefined): Promise<Job> {
  const { project, pull } = located;
  const settings = await readSettings(context, project.overlay.id);
  const own = await ticketOfPull(context, pull.url);
  if (own)
    return {
      context,
      project,
      settings,
      ticket: { ...own, options: { ...own.options, agent: agent ?? own.options.agent } },
    };

  const draft = await ticketFromPull(located, `review of ${located.key}`);
  const options = { agent, reviewOnly: true };
  await chooseRunner(context, settings, { ...draft, options }, "review");
  const ticket = await context.store.write(async (tx) => {
    const { id } = await addTicket(tx, draft);
    await updateTicket(tx, id, { options, title: draft.title, text: draft.text });
    return readTicket(tx, id);
  });
  return { context, project, settings, ticket };
}

/** Checks out a pull request's head for reading. None of its code, hooks or submodules is run or fetched. */
async function withPullCheckedOut<T>(
  job: Job,
  { repo, pull }: LocatedPull,
  work: (checkout: Checkout) => Promise<T>,
): Promise<T> {
  const { context, project, settings, ticket } = job;
  const remote = await repo.remote();
  const baseTip = await repo.fetch(pull.base);
  if (remote) await repo.exclusively(() => repo.git.fetchCommits(remote, pull.headRef));
  const base_sha = baseTip && (await repo.git.mergeBase(pull.head, baseTip));
  if (!base_sha)
    throw failed(
      "pull_not_fetched",
      `Git cannot relate ${shortSha(pull.head)} to ${pull.base}.`,
      "If the clone is shallow, run git fetch --unshallow. Then try again.",
    );

  const path = join(
    expandPath(settings.workspace_dir, "/", context.userHome),
    project.overlay.name,
    `.review-${nameOf(job)}-${hash("sha1", context.home).slice(0, 6)}`,
  );
  try {
    const git_dir = await repo.exclusively(() =>
      repo.git.removeWorktree(path).then(() => repo.git.addReadingWorktree(path, pull.head)),
    );
    const place = {
      id: 0,
      ticket_id: ticket.id,
      repo: repo.name,
      machine: context.machine,
      path,
      git_dir,
      state: "created",
    } as const;
    return await work(
      await lookAt(
        job,
        { ...place, base: pull.base, base_sha, head: pull.head, setup_sha: null, footprint: noFootprint() },
        git_dir,
      ),
    );
  } finally {
    await repo.git.removeWorktree(path);
  }
}

const finish = (
  { context, ticket: { id } }: Job,
  move: "mark_review_no_action" | "mark_reviewed_externally",
  note: string,
) =>
  context.store.write(async (tx) => {
    const { options, state } = await readTicket(tx, id);
    if (options.reviewOnly && allows(ticketMachine, state, move)) await moveTicket(tx, id, move, note);
  });

/** A cold review of the head. One that was already made of this very commit stands. */
export function reviewPull(job: Job, located: LocatedPull): Promise<Evidence | Parked> {
  const { context, ticket } = job;
  const { repo, pull } = located;
  return withLock(context, `review ${ticket.id}`, async () => {
    const earlier = await latestEvidence(
      context.store,
      { ticket_id: ticket.id, repo: repo.name, head: pull.head },
      "review",
    );
    if (earlier) return earlier;
    if (pull.state !== "open")
      throw refused(
        "pull_request_not_open",
        `${pull.url} is ${pull.state}.`,
        "Only an open pull request can be reviewed.",
      );
    await requireIdle(job);
    const detached = { ...job, ticket: { ...ticket, branch: null } };
    const verdict = await withPullCheckedOut(detached, located, (checkout) =>
      judgeChanges(detached, [checkout], [checkout], pull.author),
    );
    if (!("waiting" in verdict))
      await finish(job, "mark_review_no_action", `Reviewed ${pull.url} at ${shortSha(pull.head)}`);
    return verdict;
  });
}

/** Posts a review in the user's name, once they have approved its very words. */
export async function postReview(
  job: Job,
  { repo, forge, pull }: LocatedPull,
  { passed, detail, sha }: Evidence,
): Promise<Parked | undefined> {
  const context: Context = { ...job.context, actor: "worker" };
  const me = await forge.whoami();
  const isOwn = me.toLowerCase() === pull.author.toLowerCase();
  // No forge lets people approve their own pull request.
  const verdict = isOwn ? "comment" : passed ? "approve" : "changes";
  const opening = `Review of ${sha}: ${passed ? "no blocking findings" : "changes are needed"}.`;
  const body = [opening, harmless(detail)].filter(Boolean).join("\n\n");
  const findPosted = async () =>
    (await forge.listReviews(pull.number)).find((review) => review.author === me && review.body.startsWith(opening));
  if (await findPosted()) return undefined;
  const [secret] = await secretInText(context, repo, "The review", body);
  if (secret) throw refused("secret_found", secret, "Post what is safe of it yourself.");

  const target = `${pull.url}@${sha} ${verdict} ${hash("sha256", body)}`;
  const summary = `Post a review (${verdict}) of ${pull.url} at ${shortSha(sha)} as ${me}`;
  const permit = await seekPermit(context, job.ticket, "post", {}, { target, summary, detail: body, commits: [] });
  if ("waiting" in permit) return permit;
  await writeOutside(context, permit, {
    key: `review ${target}`,
    description: summary,
    act: () => forge.postReview(pull.number, { sha, verdict, body }),
    readBack: findPosted,
  });
  await spendPermit(context, permit);
  await finish(job, "mark_reviewed_externally", `Posted the review of ${pull.url}`);
  return undefined;
}
