import { hash } from "node:crypto";
import { withoutHandOff } from "../../core/hand-off.js";
import type { NewPull, Pull, PullText } from "../../core/ports/forge.js";
import { refused } from "../../core/problems.js";
import type { Context } from "../../runtime/context.js";
import { type Permit, wasAttempted, writeOutside } from "../../runtime/outside-writes.js";
import { latestPullRequest, listPullRequests, notePullText, recordPull } from "../../store/pull-requests.js";
import type { PullRequest } from "../../store/schema.js";
import { branchOf, type Job, nameOf, rerun } from "../job.js";
import type { Repo } from "../projects/project.js";
import type { Checkout } from "../workspace/checkout.js";
import { pullText } from "./pull-text.js";

const fingerprint = ({ title, body }: PullText) => hash("sha256", `${title}\n${body}`);

export const closeKey = ({ ticket_id, repo, number }: PullRequest): string => `close ${ticket_id} ${repo} ${number}`;

/** A change's pull request as t3 has it on record, and the newest from its branch on the forge. */
async function lookUp({ context, ticket }: Job, { repo, worktree }: Checkout) {
  const record = await latestPullRequest(context.store, ticket.id, repo.name);
  const live = record && (await (await repo.forge()).findPull(branchOf(ticket), worktree.base));
  return record && live?.number === record.number ? { record, live } : undefined;
}

/** The pull requests on record in a repository, and the key of the write that opens one more. */
async function openingOf({ context, ticket }: Job, repo: Repo) {
  const earlier = (await listPullRequests(context.store, ticket.id)).filter((pull) => pull.repo === repo.name);
  return { earlier, key: `pull request ${ticket.id} ${repo.name} ${earlier.length + 1}` };
}

/** t3 may have died between opening a pull request and recording it, and somebody may have closed it since. */
async function recordIfClosedUnseen(job: Job, { repo, worktree }: Checkout): Promise<void> {
  const { context, ticket } = job;
  const { earlier, key } = await openingOf(job, repo);
  if (!(await wasAttempted(context.store, key))) return;
  const live = await (await repo.forge()).findPull(branchOf(ticket), worktree.base);
  if (live?.state !== "closed" || live.head !== worktree.head || earlier.some(({ number }) => number === live.number))
    return;
  await context.store.write((tx) => recordPull(tx, ticket.id, repo.name, live));
}

/** Whoever closed the pull request has said no to it, and t3 does not answer that with another. */
export async function refuseIfClosed(job: Job, checkout: Checkout): Promise<void> {
  await recordIfClosedUnseen(job, checkout);
  const found = await lookUp(job, checkout);
  if (found?.live.state !== "closed" || (await wasAttempted(job.context.store, closeKey(found.record)))) return;
  const next = `Reopen it and run ${rerun(job)}, open another with t3 pr create ${nameOf(job)}, or run t3 ticket cancel ${nameOf(job)}`;
  throw refused("pull_request_not_open", `Somebody has closed ${found.record.url}.`, next);
}

/** Whether the forge has the change in an open pull request, and t3 has nothing new to say in it. */
export async function isUpToDate(job: Job, checkout: Checkout): Promise<boolean> {
  const found = await lookUp(job, checkout);
  if (found?.live.state !== "open" || found.live.head !== checkout.worktree.head) return false;
  return [null, fingerprint(await pullText(job, checkout))].includes(found.record.text_sent);
}

async function findOpen(repo: Repo, { branch, base }: Pick<Pull, "branch" | "base">) {
  const pull = await (await repo.forge()).findPull(branch, base);
  return pull?.state === "open" ? pull : undefined;
}

/** The branch's open pull request, made now if there is none. */
export async function ensurePull(
  context: Context,
  permit: Permit,
  repo: Repo,
  key: string,
  wanted: NewPull & { draft: boolean | undefined },
) {
  const found = await findOpen(repo, wanted);
  if (found) return { pull: found, isNew: false };
  const pull = await writeOutside(context, permit, {
    key,
    description: `Open a pull request in ${repo.name}`,
    isRepeatable: repo.hosting.kind !== "hosted",
    act: async () => (await repo.forge()).createPull(wanted),
    readBack: () => findOpen(repo, wanted),
  });
  return { pull, isNew: true };
}

export async function rewritePull(
  context: Context,
  permit: Permit,
  repo: Repo,
  pull: Pull,
  text: PullText,
): Promise<Pull> {
  const forge = await repo.forge();
  let wasSent = false;
  return writeOutside(context, permit, {
    key: `describe ${pull.url} ${fingerprint(text)}`,
    description: `Update the description of ${pull.url}`,
    isRepeatable: true,
    act: () => forge.editPull(pull.number, text).then(() => void (wasSent = true)),
    readBack: () =>
      forge
        .readPull(pull.number)
        .then((live) => (wasSent || fingerprint(live) !== fingerprint(pull) ? live : undefined)),
  });
}

/** The work has now been tested and reviewed, so the note that `fast-push` left goes, and so does the draft that it made. */
async function endHandOff(
  { context, ticket }: Job,
  permit: Permit,
  repo: Repo,
  pull: Pull,
  text: PullText,
): Promise<Pull> {
  const body = withoutHandOff(pull.body);
  if (body === pull.body) return pull;
  const forge = await repo.hostedForge();
  if (forge && !body && pull.draft && !ticket.options.draft) {
    await writeOutside(context, permit, {
      key: `ready ${pull.url}`,
      description: `Mark ${pull.url} as ready`,
      isRepeatable: true,
      act: () => forge.markReady(pull.number),
      readBack: () => forge.readPull(pull.number).then((live) => (live.draft ? undefined : live)),
    });
  }
  return rewritePull(
    context,
    permit,
    repo,
    pull,
    body ? { title: pull.title, body } : { ...text, body: withoutHandOff(text.body) },
  );
}

export async function openPull(job: Job, permit: Permit, checkout: Checkout): Promise<Pull> {
  const { context, ticket } = job;
  const { repo, worktree } = checkout;
  const { key } = await openingOf(job, repo);
  const text = await pullText(job, checkout);
  const wanted = { ...text, branch: branchOf(ticket), base: worktree.base, draft: ticket.options.draft };
  const { pull: opened, isNew } = await ensurePull(context, permit, repo, key, wanted);
  const pull = await endHandOff(job, permit, repo, opened, text);
  await context.store.write(async (tx) => {
    // The forge's record of the head can lag behind the push, which was read back from git itself.
    const { id, text_seen } = await recordPull(tx, ticket.id, repo.name, { ...pull, head: worktree.head });
    // One that was found with the very text that t3 would write is t3's too: it died before recording it.
    const isOurs = isNew || (!text_seen && fingerprint(pull) === fingerprint(text));
    if (isOurs) await notePullText(tx, id, { text_sent: fingerprint(text), text_seen: fingerprint(pull) });
  });
  return pull;
}

/** Keeps a description true to the branch and linked to the ticket's other pull requests, until a person edits it. */
export async function refreshPullText(job: Job, permit: Permit, checkout: Checkout, pull: Pull): Promise<void> {
  const { context, ticket } = job;
  const record = await latestPullRequest(context.store, ticket.id, checkout.repo.name);
  const text = await pullText(job, checkout);
  if (record?.text_seen !== fingerprint(pull) || record.text_sent === fingerprint(text)) return;
  const edited = await rewritePull(context, permit, checkout.repo, pull, text);
  await context.store.write((tx) =>
    notePullText(tx, record.id, { text_sent: fingerprint(text), text_seen: fingerprint(edited) }),
  );
}
