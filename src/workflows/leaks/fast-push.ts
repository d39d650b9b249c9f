import { withHandOff } from "../../core/hand-off.js";
import type { Pull } from "../../core/ports/forge.js";
import { badUsage, ifCode, refused } from "../../core/problems.js";
import { clip, firstLine, inert, oneLine } from "../../core/text.js";
import type { Context } from "../../runtime/context.js";
import { ensurePull, rewritePull } from "../publish/open-pull.js";
import { harmless } from "../publish/pull-text.js";
import { locateCheckout, pushBranch, type Pushed } from "../publish/push-branch.js";
import { listed, lookAtWorkspace, uncommitted } from "../workspace/checkout.js";
import { checkoutHere, jobHere, requireIdle } from "../workspace/here.js";
import { leaksInPush, leaksInWork } from "./commits.js";
import { leaksInText, refuseLeaks } from "./gates.js";

export interface HandOff {
  message?: string | undefined;
  remaining?: string | undefined;
}

export interface FastPushed extends Pushed {
  pull_request: { number: number; url: string } | null;
}

/** A ticket's worktree has a base of its own, and files that t3's commands left there, which are nobody's work. */
async function ticketsPart(context: Context) {
  const job = await jobHere(context, undefined).catch(ifCode("no_ticket", undefined));
  if (!job) return undefined;
  await requireIdle(job);
  const checkout = checkoutHere(job, await lookAtWorkspace(job), undefined);
  return checkout && { paths: uncommitted(checkout), base: checkout.worktree.base };
}

/** Commits everything, pushes it and gives it a pull request. It records no evidence, so nothing counts as reviewed. */
export async function fastPush(context: Context, handOff: HandOff): Promise<FastPushed> {
  const { repo, checkout } = await locateCheckout(context);
  const { branch } = checkout;
  const { remote } = repo.hosting;
  const git = repo.worktree(checkout.top, checkout.gitDirectory);
  const status = await git.status();
  if (!remote) throw badUsage("no_remote", `${repo.name} has no remote.`, "Add one with git remote add.");
  if (!branch || status.merging)
    throw refused("not_on_branch", `${checkout.top} is on no branch, or in a merge.`, "git status says how to finish.");
  if (await repo.isProtected(branch))
    throw refused(
      "not_permitted",
      `${branch} is a default or protected branch.`,
      "git switch --create NAME, then run this again.",
    );

  const ticket = await ticketsPart(context);
  const paths = ticket?.paths ?? [...status.changed, ...status.untracked];
  const nested = paths.filter((path) => path.endsWith("/"));
  if (nested.length > 0)
    throw refused(
      "nested_repository",
      `A git repository cannot be committed: ${listed(nested)}.`,
      "Move it, or ignore it.",
    );
  const base = await repo.base(ticket?.base);
  if (paths.length === 0 && (await repo.git.isAncestor(status.head, base.sha)))
    throw refused("nothing_to_push", `${branch} has nothing that ${base.name} lacks.`, "Change something first.");

  const message = inert(handOff.message ?? `Hand off ${branch}`).trim();
  const title = harmless(clip(oneLine(firstLine(message)), 200));
  const remaining = handOff.remaining && harmless(handOff.remaining);
  const detail = `${title}\n\n${withHandOff("", remaining)}`;
  refuseLeaks([
    ...(await leaksInPush(context, repo, { remote, sha: status.head, branch })),
    ...(paths.length > 0 ? await leaksInWork(context, { repo, git }, paths, message) : []),
    ...(await leaksInText(context, { overlay: repo.overlay, repo }, "The pull request's text", detail)),
  ]);
  if (paths.length > 0) {
    await git.stage(paths);
    await git.commit(message);
  }

  let pull: Pull | undefined;
  const pushed = await pushBranch(context, {
    handOff: {
      detail,
      async announce(worker, permit) {
        const draft = { title, body: withHandOff("", remaining), branch, base: base.name, draft: true };
        ({ pull } = await ensurePull(worker, permit, repo, `hand off ${repo.config.path} ${branch}`, draft));
        const body = withHandOff(pull.body, remaining);
        if (body !== pull.body) await rewritePull(worker, permit, repo, pull, { title: pull.title, body });
      },
    },
  });
  return { ...pushed, pull_request: pull ? { number: pull.number, url: pull.url } : null };
}
