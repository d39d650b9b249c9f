import { isUtf8 } from "node:buffer";
import { cpSync, lstatSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Recording } from "../../../core/scenarios.js";
import type { Ticket } from "../../../store/schema.js";
import { expandPath, replaceFile, requireInside } from "../../files.js";
import type { Job } from "../../job.js";
import { implicitOverlay } from "../../projects/overlays.js";
import { openProject, type Repo, repoNamed } from "../../projects/project.js";
import type { Checkout } from "../../workspace/checkout.js";
import { withReadingCopy } from "../../workspace/reading-copy.js";
import type { Lab } from "./catalogue.js";

// A scenario is played in a repository of its own, whose history has nothing of the answer in it.

const LARGEST_RECORDED_FILE = 256 * 1024;
const AUTHOR = { name: "t3", email: "t3@localhost" };

export async function inScratch<T>({ context, settings }: Lab, work: (folder: string) => Promise<T>): Promise<T> {
  const parent = expandPath(settings.workspace_dir, "/", context.userHome);
  mkdirSync(parent, { recursive: true });
  const folder = realpathSync(mkdtempSync(join(parent, ".eval-")));
  try {
    return await work(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** Clears a path for a file. An agent may have left a link or a folder there. */
function vacate(root: string, path: string): string {
  const file = requireInside(root, join(root, path));
  rmSync(file, { recursive: true, force: true });
  return file;
}

export function layFiles(root: string, files: Recording["files"]): void {
  for (const [path, text] of Object.entries(files)) {
    const file = vacate(root, path);
    if (text !== null) replaceFile(file, text, text.startsWith("#!") ? 0o755 : 0o644);
  }
}

/** Makes these paths under `root`, or else all of it, what they are in a commit. */
export async function layCommit(lab: Lab, repo: Repo, sha: string, root: string, paths?: readonly string[]) {
  if (paths?.length === 0) return;
  await inScratch(lab, async (folder) => {
    const tree = join(folder, "tree");
    const copy = (from: string, to: string) =>
      cpSync(from, to, { recursive: true, verbatimSymlinks: true, filter: (path) => !path.endsWith("/.git") });
    try {
      await repo.exclusively(() => repo.git.addWorktree(tree, sha));
      await repo.git.populate(tree);
      if (!paths) copy(tree, root);
      for (const path of paths ?? []) {
        const file = vacate(root, path);
        if (lstatSync(join(tree, path), { throwIfNoEntry: false })) copy(join(tree, path), file);
      }
    } finally {
      await repo.git.removeWorktree(tree);
    }
  });
}

/** It is in no store, so it has no services, databases or history. */
const unsavedTicket = (given: Pick<Ticket, "overlay" | "repo" | "title" | "text">): Ticket => ({
  ...given,
  id: 0,
  key: "",
  issue: null,
  source: "",
  state: "planned",
  hold: null,
  options: {},
  branch: null,
  dir: null,
  plan: null,
  feedback: null,
  guidance: [],
  words: {},
  heard: [],
  rounds: 0,
  created_at: 0,
  moved_at: 0,
  used_at: 0,
});

export interface StageSet extends Pick<Ticket, "title" | "text"> {
  checks: string[];
  /** The repository whose instructions, variables and setup commands apply. */
  standsFor?: Repo;
  fill(root: string): void | Promise<void>;
}

/** Without those that name a ticket's services or database. */
const plainVariables = ({ config }: Repo) =>
  Object.fromEntries(Object.entries(config.env).filter(([, value]) => !value.includes("${")));

/** Gives `work` a job and a worktree like those of a delivery. */
export async function onStage<T>(
  lab: Lab,
  folder: string,
  set: StageSet,
  work: (job: Job, checkout: Checkout) => Promise<T>,
) {
  const { context, settings } = lab;
  const { title, text, checks, standsFor } = set;
  const root = join(folder, "app");
  mkdirSync(root);
  await set.fill(root);
  await (await context.adapters.git()).create(root, AUTHOR);
  const scratch = repoNamed(await openProject(context, implicitOverlay(root)), "app");
  const repo: Repo = {
    ...scratch,
    ...(standsFor && { name: standsFor.name, config: { ...standsFor.config, env: plainVariables(standsFor) } }),
    commands: { setup: standsFor?.commands.setup ?? [], checks },
    // Nobody else has this repository, and a lock would leave a file behind for each.
    exclusively: (step) => step(),
  };
  const overlay = lab.overlay ?? { ...scratch.overlay, id: "" };
  const job = {
    context,
    project: { overlay, repos: [repo] },
    settings: { ...settings, workspace_dir: join(folder, "work") },
    ticket: unsavedTicket({ overlay: overlay.id, repo: repo.name, title, text }),
  };
  const { name, sha } = await repo.base();
  return withReadingCopy(job, repo, { base: name, base_sha: sha, head: sha }, (checkout) => work(job, checkout));
}

/** Undefined if any of them is not a small text file, since the recording could then not be played again. */
export function readEdits(root: string, paths: readonly string[]): Recording["files"] | undefined {
  const files: Recording["files"] = {};
  for (const path of paths) {
    const file = requireInside(root, join(root, path));
    const stats = lstatSync(file, { throwIfNoEntry: false });
    if (stats && !(stats.isFile() && stats.size <= LARGEST_RECORDED_FILE && isUtf8(readFileSync(file))))
      return undefined;
    files[path] = stats ? readFileSync(file, "utf8") : null;
  }
  return files;
}
