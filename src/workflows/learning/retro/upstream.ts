import type { NewPull } from "../../../core/ports/forge.js";
import { badUsage, refused } from "../../../core/problems.js";
import { parseRemote, repoPage } from "../../../core/remotes.js";
import type { Context } from "../../../runtime/context.js";
import { type Permit, writeOutside } from "../../../runtime/outside-writes.js";
import { findHosting } from "../../projects/hosting.js";
import type { Repo } from "../../projects/project.js";
import { ensurePull } from "../../publish/open-pull.js";

// Where a clone's pull requests go: to its own repository or, if it is a fork, to the one that it was forked from.

const UPSTREAM = "upstream";

export interface Upstream {
  /** For a person to read before approving. */
  name: string;
  /** Gives the address of the branch's open pull request, made now if there is none. */
  openPull(worker: Context, permit: Permit, key: string, pull: NewPull): Promise<string>;
}

const isFork = ({ gitConfig, hosting }: Repo) => gitConfig.remotes.has(UPSTREAM) && hosting.remote !== UPSTREAM;

/** A fork's own commits would be part of any pull request from it. */
export async function refuseDivergence(repo: Repo, base: { name: string; sha: string }): Promise<void> {
  if (!isFork(repo)) return;
  const tip = await repo.exclusively(() => repo.git.fetch({ name: UPSTREAM }, base.name));
  if (tip && (await repo.git.isAncestor(base.sha, tip))) return;
  throw refused(
    "fork_diverged",
    `Your fork's ${base.name} has commits that upstream's lacks, and the pull request would carry them.`,
    `Move them to a branch, and reset the fork's ${base.name} to upstream's.`,
  );
}

function hostOf({ gitConfig }: Repo, remote: string): string | undefined {
  const address = parseRemote(gitConfig.remotes.get(remote) ?? "");
  return address?.kind === "path" ? undefined : address?.host;
}

/** The fork's token serves for its upstream too, so that must be on the same forge. */
async function locateParent({ env }: Context, repo: Repo) {
  const { hosting, config, gitConfig } = repo;
  if (hosting.kind === "hosted" && hostOf(repo, UPSTREAM) === hostOf(repo, hosting.remote)) {
    const { kind, url, repo: fork } = hosting.forge;
    const parent = findHosting({ ...config, remote: UPSTREAM, forge: { kind, url } }, gitConfig, env);
    const forge = parent.kind === "hosted" && (await repo.hostedForge(parent.forge.repo));
    if (forge) return { forge, fork, name: repoPage(parent.forge) };
  }
  throw badUsage(
    "not_a_fork",
    `The remotes ${hosting.remote} and ${UPSTREAM} of ${config.path} are not on one forge, so no pull request can join them.`,
    `Correct or remove ${UPSTREAM} with git remote.`,
  );
}

export async function findUpstream(context: Context, repo: Repo): Promise<Upstream> {
  if (!isFork(repo))
    return {
      name: repo.hosting.kind === "hosted" ? repoPage(repo.hosting.forge) : repo.name,
      openPull: async (worker, permit, key, pull) =>
        (await ensurePull(worker, permit, repo, key, { ...pull, draft: false })).pull.url,
    };
  const { forge, fork, name } = await locateParent(context, repo);
  return {
    name,
    async openPull(worker, permit, key, pull) {
      const author = await forge.whoami();
      const readBack = async () =>
        (await forge.listPulls({ author })).find(({ fromFork, branch }) => fromFork && branch === pull.branch)?.url;
      const act = () => forge.createPull({ ...pull, fork });
      const description = `Open a pull request in ${name}`;
      return (await readBack()) ?? writeOutside(worker, permit, { key, description, act, readBack });
    },
  };
}
