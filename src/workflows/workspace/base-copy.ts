import { cpSync, existsSync } from "node:fs";
import { join } from "node:path";
import type { Worktree } from "../../store/schema.js";
import type { Repo } from "../projects/project.js";
import type { Checkout } from "./checkout.js";
import type { Site } from "./project-code.js";

/** Beside the worktree, so that relative paths to the ticket's other repositories still work. */
const pathOf = ({ path, repo }: Worktree) => join(path, "..", `.base-${repo}`);

export async function removeBaseCopy(repo: Repo, worktree: Worktree): Promise<void> {
  if (existsSync(pathOf(worktree))) await repo.git.removeWorktree(pathOf(worktree));
}

/** Does something in a scratch worktree of the base, which has the same local files as the ticket's own. */
export async function onBase<T>({ repo, worktree }: Checkout, work: (site: Site) => Promise<T>): Promise<T> {
  const cwd = pathOf(worktree);
  try {
    await repo.exclusively(async () => {
      await removeBaseCopy(repo, worktree);
      await repo.git.addWorktree(cwd, worktree.base_sha);
      await repo.git.populate(cwd);
    });
    const local = Object.keys(worktree.footprint.written).filter((path) => existsSync(join(worktree.path, path)));
    for (const path of local) cpSync(join(worktree.path, path), join(cwd, path), { verbatimSymlinks: true });
    return await work({ repo, cwd });
  } finally {
    await removeBaseCopy(repo, worktree);
  }
}
