import { existsSync, readFileSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { failed } from "../../core/problems.js";
import type { GitCaller } from "./exec.js";
import { updateSubmodules } from "./submodules.js";

// Making a worktree comes in two halves, because only the quick first one touches what all worktrees share.

/** One worker for each core, once there are enough files to pay for starting them. */
const IN_PARALLEL = ["-c", "checkout.workers=0", "-c", "checkout.thresholdForParallelism=1000"];

function gitDirectoryOf(directory: string): string {
  const file = join(directory, ".git");
  const pointer = statSync(file).isFile() && /^gitdir: (.+)$/m.exec(readFileSync(file, "utf8"))?.[1];
  if (pointer) return resolve(directory, pointer);
  throw failed("not_a_worktree", `${directory} is not a git worktree.`, "Move it away, then run the command again.");
}

export async function addWorktree(git: GitCaller, directory: string, start: string, branch: string | undefined) {
  const add = ["worktree", "add", "--quiet", "--no-checkout", directory];
  if (existsSync(join(directory, ".git"))) return { gitDirectory: gitDirectoryOf(directory), isFresh: false };
  // Tracking would write to the shared config file.
  const asNew = [...add, ...(branch ? ["--no-track", "-b", branch] : ["--detach"]), start];
  const isFresh = (await git.ask(asNew)) !== undefined;
  if (!isFresh) {
    // A directory that was deleted by hand stays registered, and blocks its path and its branch.
    if (!existsSync(directory)) await git.ask(["worktree", "remove", "--force", directory]);
    const exists = branch && (await git.ask(["rev-parse", "--verify", `refs/heads/${branch}`]));
    await git.must(branch && exists ? [...add, branch] : asNew);
  }
  return { gitDirectory: gitDirectoryOf(directory), isFresh };
}

export async function populate(git: GitCaller, directory: string): Promise<void> {
  const gitDirectory = gitDirectoryOf(directory);
  // Git writes the index last, so one that exists means that the files are there, and may have been edited since.
  if (!existsSync(join(gitDirectory, "index")))
    await git.must([...IN_PARALLEL, "read-tree", "-u", "--reset", "--no-recurse-submodules", "HEAD"]);
  if (existsSync(join(directory, ".gitmodules"))) await updateSubmodules(git, gitDirectory);
}
