import { rmSync } from "node:fs";
import { type GitCaller, records } from "./exec.js";

/** The files that a move to the commit would write, and that already read as it has them, with nothing else staged. */
async function alreadyWritten(git: GitCaller, commit: string): Promise<string[]> {
  const names = async (args: string[], env = {}) =>
    records(await git.must(["diff", "--name-only", "--no-renames", "--ignore-submodules", "-z", ...args], { env }));
  const env = { GIT_INDEX_FILE: await git.must(["rev-parse", "--path-format=absolute", "--git-path", "t3-index"]) };
  await git.must(["read-tree", commit], { env });
  const differing = await names([], env).finally(() => rmSync(env.GIT_INDEX_FILE));
  const others = new Set([...differing, ...(await names(["--cached"]))]);
  return (await names(["--diff-filter=d", "HEAD", commit])).filter((file) => !others.has(file));
}

/**
 * Moves a checkout of the user's forward, unless that would overwrite their work. Git writes the files before the
 * index, so a move that was cut short leaves its own files looking like edits. Staging those loses nothing.
 */
export async function fastForward(git: GitCaller, commit: string): Promise<void> {
  const merge = ["merge", "--ff-only", "--quiet", "--no-autostash", "--no-overwrite-ignore", commit];
  if ((await git.attempt(merge)).code === 0) return;
  const input = (await alreadyWritten(git, commit)).map((file) => `${file}\0`).join("");
  if (input) await git.must(["update-index", "--add", "-z", "--stdin"], { input });
  await git.must(merge);
}
