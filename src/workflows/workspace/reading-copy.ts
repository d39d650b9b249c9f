import { hash } from "node:crypto";
import { join } from "node:path";
import { noFootprint } from "../../core/ticket.js";
import type { Worktree } from "../../store/schema.js";
import { expandPath } from "../files.js";
import { type Job, nameOf } from "../job.js";
import type { Repo } from "../projects/project.js";
import { type Checkout, lookAt } from "./checkout.js";

/** Checks out a commit for an agent to read, on no branch and with no setup, and removes it afterwards. */
export async function withReadingCopy<T>(
  job: Job,
  repo: Repo,
  commit: Pick<Worktree, "base" | "base_sha" | "head">,
  work: (checkout: Checkout) => Promise<T>,
): Promise<T> {
  const { context, project, settings, ticket } = job;
  const name = `.reading-${nameOf(job)}-${hash("sha1", context.home).slice(0, 6)}`;
  const path = join(expandPath(settings.workspace_dir, "/", context.userHome), project.overlay.name, name);
  try {
    const git_dir = await repo.exclusively(() =>
      repo.git.removeWorktree(path).then(() => repo.git.addReadingWorktree(path, commit.head)),
    );
    const unrecorded = {
      id: 0,
      ticket_id: ticket.id,
      machine: context.machine,
      state: "created",
      setup_sha: null,
    } as const;
    return await work(
      await lookAt(
        job,
        { ...unrecorded, ...commit, repo: repo.name, path, git_dir, footprint: noFootprint() },
        git_dir,
      ),
    );
  } finally {
    await repo.git.removeWorktree(path);
  }
}
