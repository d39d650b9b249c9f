import type { Job } from "../job.js";
import { amendFootprint, type Checkout } from "./checkout.js";
import { finishInterrupted, type Maker, noteEdits, outsideGit, widen } from "./footprint.js";
import { type CommandFailure, runCommands, siteOf } from "./project-code.js";

/** How long a command may outlive the last record that it was running. */
const SIGHTING_MS = 2000;

/** Refreshes a checkout's status, and notes what has been left in it since `start`. */
export async function noteLeftovers(job: Job, checkout: Checkout, by: Maker, start: number, before: readonly string[]) {
  checkout.status = await checkout.git.status();
  await amendFootprint(job, checkout, (footprint) => ({
    ...widen(footprint, by, start, before, checkout.status),
    ...(by === "command" && { unfinished: undefined }),
  }));
}

/** Keeps on record that a command is running, in case t3 dies during it. Gives the way to stop. */
async function keepSighting(job: Job, checkouts: readonly Checkout[], start: number): Promise<() => Promise<void>> {
  async function sight() {
    for (const checkout of checkouts) {
      const unfinished = { before: outsideGit(checkout.status), start, end: Date.now() + SIGHTING_MS };
      await amendFootprint(job, checkout, (footprint) => ({ ...footprint, unfinished }));
    }
  }
  await sight();
  let latest = Promise.resolve();
  const timer = setInterval(() => void (latest = sight().catch(() => {})), SIGHTING_MS / 2);
  return () => {
    clearInterval(timer);
    return latest;
  };
}

/** Runs `work`, then refreshes each checkout's status and notes what was left behind in it. */
export async function watching<T>(
  job: Job,
  checkouts: readonly Checkout[],
  by: Maker,
  work: () => Promise<T>,
): Promise<T> {
  for (const checkout of checkouts) {
    const { path } = checkout.worktree;
    await amendFootprint(job, checkout, (stored) => noteEdits(path, finishInterrupted(path, stored, checkout.status)));
  }
  const start = Date.now();
  const stopSighting = by === "command" ? await keepSighting(job, checkouts, start) : undefined;
  try {
    return await work();
  } finally {
    await stopSighting?.();
    for (const checkout of checkouts) await noteLeftovers(job, checkout, by, start, outsideGit(checkout.status));
  }
}

/** Runs shell commands in a worktree, noting what they leave there. */
export const runWatched = async (
  job: Job,
  checkout: Checkout,
  commands: readonly string[],
): Promise<CommandFailure | undefined> =>
  commands.length > 0
    ? watching(job, [checkout], "command", () => runCommands(job, siteOf(checkout), commands))
    : undefined;
