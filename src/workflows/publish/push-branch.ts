import { hash } from "node:crypto";
import { realpathSync } from "node:fs";
import type { Remote } from "../../core/ports/git.js";
import { badUsage, refused, type Waiting } from "../../core/problems.js";
import { parseRemote } from "../../core/remotes.js";
import { shortSha } from "../../core/text.js";
import type { Context } from "../../runtime/context.js";
import { type Permit, seekPermit, spendPermit } from "../../runtime/outside-writes.js";
import { readSettings } from "../../runtime/settings.js";
import { unacceptedOn } from "../../store/triages.js";
import { currentPlace } from "../projects/overlays.js";
import { openProject, type Repo } from "../projects/project.js";
import { hookIn } from "../workspace/git-hooks.js";
import { describePushes, type Outgoing, push, sensitivePaths } from "./outgoing.js";

export interface PushRequest {
  remote?: string | undefined;
  branch?: string | undefined;
  /** A SHA, or true for the remote branch's tip as it was last fetched. */
  lease?: string | true | undefined;
  /** A hand-off runs no hook. Its pull request, whose text is `detail`, comes under the push's permit. */
  handOff?: { detail: string; announce(context: Context, permit: Permit): Promise<void> };
}

export interface Pushed {
  repo: string;
  remote: string;
  branch: string;
  sha: string;
  waiting: Waiting | null;
}

export async function locateCheckout(context: Context) {
  const place = await currentPlace(context);
  const checkout = await (await context.adapters.git()).describeCheckout(context.cwd);
  const project = place && (await openProject(context, place.overlay));
  const repo = project?.repos.find(({ config }) => config.path === place?.root);
  const overlay = project?.overlay.id;
  if (overlay && repo && checkout)
    return { project, overlay, repo, checkout, settings: await readSettings(context, overlay) };
  throw badUsage(
    "no_repository",
    `${context.cwd} is not in ${project ? `a repository of ${project.overlay.name}` : "a git repository"}.`,
    "Run this inside one. t3 push also takes --repo PATH.",
  );
}

/** A remote other than the repository's own gets no token. */
async function chooseRemote(repo: Repo, name: string | undefined): Promise<Remote> {
  const own = await repo.remote();
  if (own && (name ?? own.name) === own.name) return own;
  const url = repo.gitConfig.remotes.get(name ?? "");
  if (!name || !url)
    throw badUsage(
      "no_remote",
      `${repo.name} has no remote${name ? ` named ${name}` : ""}.`,
      "git remote --verbose lists them.",
    );
  const address = parseRemote(url);
  if (address?.kind !== "path" && address?.hasCredential)
    throw refused(
      "credential_in_remote",
      `The URL of the remote ${name} holds a credential.`,
      "Take it out with git remote set-url.",
    );
  return { name };
}

/** Any fetch moves the remote-tracking branch, so its tip is a lease only if this branch once had that commit. */
async function resolveLease(
  repo: Repo,
  branch: string,
  lease: string | true,
  published: string | undefined,
): Promise<string | undefined> {
  if (lease !== true) {
    const sha = lease.replace(`${branch}:`, "");
    const full =
      /^[0-9a-f]{7,64}$/.test(sha) && ((await repo.git.resolve(`${sha}^{commit}`)) ?? (sha.length >= 40 && sha));
    if (full) return full;
    throw badUsage(
      "bad_usage",
      `${lease} is not the SHA of a commit.`,
      "Give the commit that you expect the remote branch to be at.",
    );
  }
  if (!published || (await repo.git.branchOnceHad(branch, published))) return published;
  throw refused(
    "lease_unseen",
    `The remote ${branch} is at ${shortSha(published)}, which your branch has never had.`,
    `Merge it, or overwrite it with --force-with-lease=${published}`,
  );
}

/** Only the repository's own forge says what it protects. Any remote says which branch is its default. */
const isProtected = async (repo: Repo, remote: Remote, branch: string) =>
  (await repo.isProtected(branch)) ||
  (remote.name !== repo.hosting.remote && branch === (await repo.git.branches(remote)).default);

/** Pushes a branch of any checkout, on the caller's behalf and through the same gates as a delivery's push. */
export async function pushBranch(caller: Context, request: PushRequest): Promise<Pushed> {
  const { project, overlay, repo, checkout, settings } = await locateCheckout(caller);
  const { handOff } = request;
  const branch = request.branch ?? checkout.branch;
  const sha = branch && (await repo.git.branches()).tips.get(branch);
  if (!branch || !sha)
    throw badUsage(
      "no_branch",
      branch ? `${repo.name} has no branch ${branch}.` : "This checkout is on no branch.",
      "Name one with --branch.",
    );

  const remote = await chooseRemote(repo, request.remote);
  const published = await repo.git.resolve(`refs/remotes/${remote.name}/${branch}`);
  const lease = request.lease && (await resolveLease(repo, branch, request.lease, published));
  const base = await repo.base();
  const outgoing: Outgoing = {
    repo,
    branch,
    sha,
    published,
    base: (await repo.git.mergeBase(sha, base.sha)) ?? base.sha,
    checks: [],
  };
  const target = {
    policy: settings,
    protectedBranch: await isProtected(repo, remote, branch),
    sensitivePaths: await sensitivePaths(outgoing),
    unlistedRemote: remote.name !== repo.hosting.remote,
  };
  const { commits, what } = describePushes([outgoing]);
  const where = `${branch} on ${remote.name}${lease ? `, overwriting ${lease}` : ""}`;
  const context: Context = { ...caller, actor: "worker" };
  const subject = `push ${realpathSync(repo.config.path)} ${branch}`;
  const asker = (await unacceptedOn(context.store, { overlay, repo: repo.name, branch })) ?? subject;
  const permit = await seekPermit(context, asker, "push", target, {
    commits,
    target: `${sha} to ${where}${handOff ? ` ${hash("sha256", handOff.detail)}` : ""}`,
    summary: `Push ${what} to ${where}`,
    detail: handOff?.detail ?? "",
  });
  const pushed = { repo: repo.name, remote: remote.name, branch, sha };
  if ("waiting" in permit) return { ...pushed, ...permit };

  const outcome = await push(context, permit, outgoing, {
    remote,
    lease,
    runHook: handOff ? async () => undefined : hookIn({ context, settings, project }, repo, checkout.top),
  });
  if (outcome.kind === "hook_refused")
    throw refused(
      "hook_refused",
      `The pre-push hook refused:\n${outcome.failure.log}`,
      "Put that right, then push again.",
    );
  if (outcome.kind === "behind") {
    const why = lease ? `is no longer at ${shortSha(lease)}` : "has commits that yours lacks";
    throw refused(
      "push_rejected",
      `${branch} on ${remote.name} ${why}, so it was left alone.`,
      `git merge ${remote.name}/${branch}, then push again.`,
    );
  }
  await handOff?.announce(context, permit);
  await spendPermit(context, permit);
  return { ...pushed, waiting: null };
}
