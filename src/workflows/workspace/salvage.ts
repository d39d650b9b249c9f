import type { Job } from "../job.js";
import { uncommitted } from "./checkout.js";
import { shelve, sweepWorkspace, type Verdict } from "./cleanup.js";
import { describeLosses, salvageBranches, type Survey } from "./holdings.js";

export interface Salvaged extends Verdict {
  /** Holds the commits, and the files that git could take. */
  branch: string | null;
  /** Holds the ignored files, which may be secret and so are never committed. */
  folder: string | null;
}

/** Publishes a rescue branch. Gives the reason if it could not. */
export type Publish = (found: Survey, branch: string, sha: string) => Promise<string | undefined>;

/** One commit that holds or descends from all that git can save of a worktree. */
async function rescueCommit(
  { checkout, tip, holdings }: Survey,
  files: readonly string[],
): Promise<string | undefined> {
  if (!checkout || (files.length === 0 && holdings.looseCommits.length === 0 && !holdings.merging)) return tip;
  const parents = [...new Set([tip ?? [], holdings.looseCommits].flat())].filter((sha) => sha !== checkout.status.head);
  return checkout.git.snapshot(files, "Salvage unfinished work", parents);
}

/** Moves all that is unique in each worktree to somewhere safe, and then removes it. */
export async function salvageWorkspace(
  job: Job,
  { dryRun, publish }: { dryRun: boolean; publish: Publish | undefined },
): Promise<Salvaged[]> {
  const saved = new Map<string, Pick<Salvaged, "branch" | "folder">>();
  const branch = `${salvageBranches(job)}/${job.context.now()}`;

  async function handle(found: Survey): Promise<string | null> {
    const { checkout, holdings, losses, repo } = found;
    const beyondSaving = losses.filter(({ code }) => code === "submodule");
    if (beyondSaving.length > 0) return describeLosses(beyondSaving);
    const committable = checkout ? uncommitted(checkout).filter((path) => !path.endsWith("/")) : [];
    const inCommit = new Set(committable);
    const others = holdings.handiwork.filter((path) => !inCommit.has(path));
    const needsBranch = committable.length > 0 || losses.some(({ code }) => code !== "outside_git");

    const sha = needsBranch ? await rescueCommit(found, committable) : undefined;
    const unpublished = sha && (await publish?.(found, branch, sha));
    if (unpublished) return `${describeLosses(losses)}, and ${unpublished}`;
    if (sha && !dryRun) await repo.git.createRef(`refs/heads/${branch}`, sha);
    const folder = others.length > 0 ? shelve(job, found, dryRun ? [] : others) : null;
    saved.set(repo.name, { branch: sha ? branch : null, folder });
    return null;
  }

  const verdicts = await sweepWorkspace(job, { dryRun, handle });
  return verdicts.map((verdict) => ({ ...verdict, branch: null, folder: null, ...saved.get(verdict.repo) }));
}
