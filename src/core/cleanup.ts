/** What a worktree and its branch hold, as far as removing them is concerned. */
export interface Holdings {
  /** Tracked files that differ from the head, staged or not. */
  changed: readonly string[];
  merging: boolean;
  /** Untracked or ignored files that somebody made or edited. */
  handiwork: readonly string[];
  /** Commits that no branch has: a detached head, or one that was left behind. */
  looseCommits: readonly string[];
  submodules: readonly string[];
  /** Where else the tip of the ticket's branch is known to be. */
  tip: "in_base" | "merged" | "pushed" | "salvaged" | "nowhere";
}

export interface Loss {
  code: "uncommitted" | "unfinished_merge" | "outside_git" | "loose_commits" | "submodule" | "unpushed";
  items: readonly string[];
}

/** Everything that exists only here. Cleanup, its dry run and its reports all decide by this alone. */
export function whatWouldBeLost(holdings: Holdings): Loss[] {
  const losses: Loss[] = [];
  if (holdings.changed.length > 0) losses.push({ code: "uncommitted", items: holdings.changed });
  if (holdings.merging) losses.push({ code: "unfinished_merge", items: [] });
  if (holdings.handiwork.length > 0) losses.push({ code: "outside_git", items: holdings.handiwork });
  if (holdings.looseCommits.length > 0) losses.push({ code: "loose_commits", items: holdings.looseCommits });
  if (holdings.submodules.length > 0) losses.push({ code: "submodule", items: holdings.submodules });
  if (holdings.tip === "nowhere") losses.push({ code: "unpushed", items: [] });
  return losses;
}

export const lossNames: Record<Loss["code"], string> = {
  uncommitted: "uncommitted changes",
  unfinished_merge: "an unfinished merge",
  outside_git: "files that git does not have",
  loose_commits: "commits on no branch",
  submodule: "work in a submodule",
  unpushed: "commits that have not merged or been pushed",
};
