import type { Pull } from "../../core/ports/forge.js";
import { checkDefinitionsIn, isSensitive } from "../../core/sensitive-paths.js";
import { shortSha } from "../../core/text.js";
import { type Permit, seekPermit, writeOutside } from "../../runtime/outside-writes.js";
import { latestPullRequest, listPullRequests, recordPull } from "../../store/pull-requests.js";
import type { Job } from "../job.js";
import type { Checkout } from "../workspace/checkout.js";
import { runHook } from "../workspace/project-code.js";
import { takeInPushes } from "./catch-up.js";
import { passedChecks } from "./checks.js";
import { describeFailure } from "./commit.js";
import { pullText } from "./pull-text.js";
import { type Advance, changesOf, type Outcome, sendBack } from "./step.js";

const NO_COMMIT = "0".repeat(40);

const lastPushed = async ({ context, ticket }: Job, { repo }: Checkout) =>
  (await latestPullRequest(context.store, ticket.id, repo.name))?.head;

async function sensitiveBetween(job: Job, checkout: Checkout, from: string): Promise<string[]> {
  const { repo } = checkout;
  const { head } = checkout.worktree;
  const checks = [...repo.commands.checks, ...(await passedChecks(job, checkout))];
  const hooks = repo.gitConfig.hooksPath?.replace(/^\.\/|\/$/g, "");
  const found = [];
  for (const path of await repo.git.changedFiles(from, head)) {
    const definitions = checkDefinitionsIn(path);
    const redefines =
      definitions &&
      definitions(await repo.git.readFile(from, path)) !== definitions(await repo.git.readFile(head, path));
    if (redefines || isSensitive(path, checks, hooks)) found.push(path);
  }
  return found;
}

/** The ticket's own sensitive changes, less those that an earlier push already published. */
async function sensitivePaths(job: Job, checkout: Checkout): Promise<string[]> {
  const ours = await sensitiveBetween(job, checkout, checkout.worktree.base_sha);
  const pushed = ours.length > 0 ? await lastPushed(job, checkout) : undefined;
  if (!pushed || !(await checkout.repo.git.isAncestor(pushed, checkout.worktree.head))) return ours;
  const since = await sensitiveBetween(job, checkout, pushed);
  return ours.filter((path) => since.includes(path));
}

async function seekPushPermit(job: Job, changes: readonly Checkout[]) {
  const { context, ticket, settings } = job;
  const commits = changes.map(({ worktree }) => ({ repo: worktree.repo, base: worktree.base_sha, sha: worktree.head }));
  const texts = await Promise.all(changes.map((change) => pullText(job, change)));
  const target = {
    policy: settings,
    protectedBranch: changes.some(({ worktree }) => worktree.base === ticket.branch),
    sensitivePaths: (await Promise.all(changes.map((change) => sensitivePaths(job, change)))).flat(),
  };
  return seekPermit(context, ticket, "push", target, {
    commits,
    target: commits.map(({ repo, sha }) => `${repo}@${sha}`).join(" "),
    summary: `Push ${commits.map(({ repo, sha }) => `${repo} at ${shortSha(sha)}`).join(" and ")} for a pull request`,
    detail: texts.map(({ title, body }) => `${title}\n\n${body}`).join("\n\n"),
  });
}

/** Gives the step's outcome if the push could not be made. */
async function push(job: Job, permit: Permit, checkouts: Checkout[], checkout: Checkout): Promise<Advance | undefined> {
  const { repo, worktree } = checkout;
  const remote = await repo.remote();
  if (!remote) return undefined;
  const branch = job.ticket.branch ?? "";
  const update = `refs/heads/${branch} ${worktree.head} refs/heads/${branch} ${(await lastPushed(job, checkout)) ?? NO_COMMIT}\n`;
  const refusal = await runHook(
    job,
    checkout,
    "pre-push",
    [remote.name, repo.gitConfig.remotes.get(remote.name) ?? ""],
    update,
  );
  if (refusal) return sendBack(job, checkouts, "hook", describeFailure(checkout, refusal));

  let isBehind = false;
  const tip = await writeOutside(job.context, permit, {
    key: `push ${job.ticket.id} ${repo.name} ${worktree.head}`,
    description: `Push ${shortSha(worktree.head)} to ${repo.name}`,
    async act() {
      isBehind = !(await repo.exclusively(() => repo.git.push(remote, branch, worktree.head)));
    },
    async readBack() {
      const found = await repo.fetch(branch);
      return found && (isBehind || (await repo.git.isAncestor(worktree.head, found))) ? found : undefined;
    },
  });
  return tip === worktree.head ? undefined : takeInPushes(job, checkouts, checkout);
}

async function openPull(job: Job, permit: Permit, checkout: Checkout): Promise<Pull> {
  const { context, ticket } = job;
  const { repo, worktree } = checkout;
  const forge = await repo.forge();
  const branch = ticket.branch ?? "";
  const earlier = (await listPullRequests(context.store, ticket.id)).filter((pull) => pull.repo === repo.name);
  async function findOpen() {
    const pull = await forge.findPull(branch);
    return pull?.state === "open" ? pull : undefined;
  }

  const pull =
    (await findOpen()) ??
    (await writeOutside(context, permit, {
      key: `pull request ${ticket.id} ${repo.name} ${earlier.length + 1}`,
      description: `Open a pull request in ${repo.name}`,
      act: async () => forge.createPull({ ...(await pullText(job, checkout)), branch, base: worktree.base }),
      readBack: findOpen,
    }));
  // The forge's record of the head can lag behind the push, which was read back from git itself.
  await context.store.write((tx) => recordPull(tx, ticket.id, repo.name, { ...pull, head: worktree.head }));
  return pull;
}

export async function ship(job: Job, checkouts: Checkout[]): Promise<Outcome> {
  const changes = await changesOf(job, checkouts);
  const permit = await seekPushPermit(job, changes);
  if ("waiting" in permit) return permit;

  const urls = [];
  for (const change of changes) {
    const setback = await push(job, permit, checkouts, change);
    if (setback) return setback;
    urls.push((await openPull(job, permit, change)).url);
  }
  return { move: "ship", note: `Published ${urls.join(" and ")}`, spend: permit.approval };
}
