import type { Remote } from "../../core/ports/git.js";
import { checkDefinitionsIn, isSensitive } from "../../core/sensitive-paths.js";
import { shortSha } from "../../core/text.js";
import type { Context } from "../../runtime/context.js";
import { type Permit, writeOutside } from "../../runtime/outside-writes.js";
import { leaksInPush } from "../leaks/commits.js";
import { refuseLeaks } from "../leaks/gates.js";
import type { Repo } from "../projects/project.js";
import type { CommandFailure } from "../workspace/project-code.js";

const NO_COMMIT = "0".repeat(40);

/** Commits that are to be published on a branch. Every push that t3 makes is one of these. */
export interface Outgoing {
  repo: Repo;
  branch: string;
  sha: string;
  /** The newest commit that they share with the base. */
  base: string;
  /** What the branch is known to hold on the forge already. */
  published: string | undefined;
  /** Checks besides the repository's own, whose scripts are sensitive too. */
  checks: readonly string[];
}

async function sensitiveSince({ repo, sha, checks }: Outgoing, from: string): Promise<string[]> {
  const hooks = repo.gitConfig.hooksPath?.replace(/^\.\/|\/$/g, "");
  const commands = [...repo.commands.checks, ...Object.values(repo.config.pull_request.gates), ...checks];
  const found = [];
  for (const path of await repo.git.changedFiles(from, sha)) {
    const definitions = checkDefinitionsIn(path);
    const redefines =
      definitions &&
      definitions(await repo.git.readFile(from, path)) !== definitions(await repo.git.readFile(sha, path));
    if (redefines || isSensitive(path, commands, hooks)) found.push(path);
  }
  return found;
}

/** The branch's own sensitive changes, less those that an earlier push already published. */
export async function sensitivePaths(outgoing: Outgoing): Promise<string[]> {
  const { repo, base, published, sha } = outgoing;
  const ours = await sensitiveSince(outgoing, base);
  if (ours.length === 0 || !published || !(await repo.git.isAncestor(published, sha))) return ours;
  const since = await sensitiveSince(outgoing, published);
  return ours.filter((path) => since.includes(path));
}

/** What an approval of these pushes is bound to and shows. */
export const describePushes = (pushes: readonly Outgoing[]) => ({
  commits: pushes.map(({ repo, base, sha }) => ({ repo: repo.name, path: repo.config.path, base, sha })),
  target: pushes.map(({ repo, sha }) => `${repo.name}@${sha}`).join(" "),
  what: pushes.map(({ repo, sha }) => `${repo.name} at ${shortSha(sha)}`).join(" and "),
});

export interface Delivery {
  remote: Remote;
  /** Forces the push, but only while the remote branch is at this commit. */
  lease?: string | undefined;
  /** Runs the repository's pre-push hook, away from the token. */
  runHook(this: void, args: string[], input: string): Promise<CommandFailure | undefined>;
}

/** `behind` means that the remote branch has commits that ours lacks, and so was left alone. */
export type PushOutcome = { kind: "pushed" | "behind" } | { kind: "hook_refused"; failure: CommandFailure };

/** Throws if the commits hold a leak, and gives the pre-push hook's objection if it has one. */
export async function vetPush(
  context: Context,
  { repo, branch, sha, published = NO_COMMIT }: Outgoing,
  { remote, runHook }: Delivery,
): Promise<CommandFailure | undefined> {
  refuseLeaks(await leaksInPush(context, repo, { remote: remote.name, sha, branch }));
  const ref = `refs/heads/${branch}`;
  return runHook([remote.name, repo.gitConfig.remotes.get(remote.name) ?? ""], `${ref} ${sha} ${ref} ${published}\n`);
}

/** Scans the commits, obeys the hook, and only then makes the authenticated push. */
export async function push(
  context: Context,
  permit: Permit,
  outgoing: Outgoing,
  delivery: Delivery,
): Promise<PushOutcome> {
  const failure = await vetPush(context, outgoing, delivery);
  if (failure) return { kind: "hook_refused", failure };

  const { repo, branch, sha } = outgoing;
  const { remote, lease } = delivery;
  let isBehind = false;
  const tip = await writeOutside(context, permit, {
    key: `push ${repo.config.path} ${remote.name} ${branch} ${sha}`,
    description: `Push ${shortSha(sha)} to ${repo.name}`,
    isRepeatable: true,
    async act() {
      isBehind = !(await repo.exclusively(() => repo.git.push(remote, branch, sha, lease)));
    },
    async readBack() {
      const found = await repo.exclusively(() => repo.git.fetch(remote, branch));
      if (isBehind) return found ?? NO_COMMIT;
      // A forced push may be meant to take commits away, so for it nothing but the very commit will do.
      return found && (found === sha || (!lease && (await repo.git.isAncestor(sha, found)))) ? found : undefined;
    },
  });
  return { kind: tip === sha ? "pushed" : "behind" };
}
