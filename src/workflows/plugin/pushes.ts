import type { OutgoingText, Push } from "../../core/guard/inquiry.js";
import { authorize } from "../../core/permissions.js";
import type { Problem } from "../../core/problems.js";
import type { Context } from "../../runtime/context.js";
import { readSettings } from "../../runtime/settings.js";
import { leaksInText } from "../leaks/gates.js";
import { checkOutgoing } from "../leaks/outgoing.js";
import { requirePlace } from "../projects/overlays.js";
import { openProject } from "../projects/project.js";
import { sensitivePaths } from "../publish/outgoing.js";
import { findCheckout } from "./checkouts.js";

/** A commit that holds all that the pending ones could: every changed file, and their messages. */
async function foresee(context: Context, { cwd, pendingMessages }: Push): Promise<string> {
  const worktree = (await context.adapters.git()).worktree(cwd, findCheckout(cwd, [])?.gitDirectory ?? "");
  const { changed, untracked } = await worktree.status();
  const files = [...changed, ...untracked.filter((path) => !path.endsWith("/"))];
  return worktree.snapshot(files, pendingMessages.join("\n\n"));
}

async function locate(context: Context) {
  const { overlay, root } = await requirePlace(context);
  return { overlay, repo: (await openProject(context, overlay)).repos.find(({ config }) => config.path === root) };
}

/** A plain push goes ahead where t3's own would have needed nobody's approval. It asks nothing of the network. */
async function lacksPermission(context: Context, { remote, branch }: Push, sha: string): Promise<Problem[]> {
  const { overlay, repo } = await locate(context);
  if (!repo) return [];
  const tracked = (name: string) => repo.git.resolve(`refs/remotes/${repo.hosting.remote}/${name}`);
  const bases = await Promise.all([repo.config.base ?? "HEAD", "main", "master"].map(tracked));
  const tip = bases.find(Boolean) ?? (await repo.git.resolve("HEAD")) ?? sha;
  const base = (await repo.git.mergeBase(sha, tip)) ?? tip;
  const verdict = authorize("worker", "push", {
    policy: await readSettings(context, overlay.id),
    unlistedRemote: remote !== (repo.hosting.remote ?? remote),
    sensitivePaths: await sensitivePaths({ repo, branch, sha, base, published: await tracked(branch), checks: [] }),
  });
  if (verdict.answer === "allow") return [];
  const message = `Pushing ${branch} needs the user's approval, because ${verdict.reason}.`;
  return [{ code: "needs_approval", message, next: "t3 push asks for it." }];
}

/** Why a plain `git push` of a feature branch must not run. */
export async function vetPlainPush(caller: Context, push: Push): Promise<Problem[]> {
  const { cwd, remote, source, branch, pendingMessages, brought } = push;
  const context = { ...caller, cwd };
  const git = (await context.adapters.git()).repository(cwd);
  // A branch that the same command creates starts at the head.
  const tip = (await git.resolve(`${source}^{commit}`)) ?? (await git.resolve("HEAD"));
  const shas = [
    ...brought,
    ...(tip ? [tip] : []),
    ...(pendingMessages.length > 0 ? [await foresee(context, push)] : []),
  ];
  for (const sha of new Set(shas.toReversed())) {
    const leaks = await checkOutgoing(context, { cwd, remote, sha, branch });
    if (leaks.length > 0) return leaks.map((leak) => ({ ...leak, next: `${leak.next} Then run t3 push.` }));
    const refusals = await lacksPermission(context, push, sha);
    if (refusals.length > 0) return refusals;
  }
  return [];
}

/** Why a forge's own client must not publish this text. */
export async function vetText(caller: Context, { cwd, text }: OutgoingText): Promise<Problem[]> {
  const context = { ...caller, cwd };
  return leaksInText(context, await locate(context), "The text", text);
}
