import type { Pull, PullText } from "./forge.js";

export interface LocalPull extends PullText {
  number: number;
  branch: string;
  base: string;
  state: Pull["state"];
  /** The head that a merge took, and the commit that it made. Both are written before the base moves. */
  merged_head: string | null;
  merge_commit: string | null;
}

/** Where the embedded forge keeps one repository's pull requests, and finds its check results. */
export interface LocalForgeRecords {
  find(where: { number: number } | { branch: string; base?: string }): Promise<LocalPull | undefined>;
  add(pull: PullText & { branch: string; base: string }): Promise<void>;
  update(number: number, changes: Partial<Omit<LocalPull, "number">>): Promise<void>;
  /** The latest run of the repository's own checks at a commit. */
  checkRun(sha: string): Promise<{ passed: boolean; log: string } | undefined>;
}
