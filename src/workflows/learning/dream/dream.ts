import { findDuplicates, findKin } from "../../../core/learning/consolidate.js";
import { refused } from "../../../core/problems.js";
import type { Context } from "../../../runtime/context.js";
import {
  applyDream,
  type Changes,
  type Dream,
  dreamsOf,
  linksOf,
  recordDream,
  revertDream,
} from "../../../store/dreams.js";
import { withGlobalLock } from "../../../store/locks.js";
import { listMemories, type Memory } from "../../../store/memories.js";
import type { Reader } from "../../../store/store.js";
import { findGaps, type Gap, raiseGap } from "./gaps.js";
import { type Baseline, findLosses, readBaseline } from "./recall-check.js";

export interface Pass extends Changes {
  /** Null unless it was kept. */
  id: number | null;
  memories: number;
  gaps: (Gap & { approval?: number | undefined })[];
  /** What could no longer be recalled. Any rejects the pass. */
  lost: Memory[];
}

export interface DreamOptions {
  since?: number | undefined;
  dryRun?: boolean;
  /** The digests of memories to leave as they are. */
  spare?: readonly string[];
}

const GAP_WINDOW_MS = 30 * 24 * 3600_000;

/** Ends a pass's transaction with nothing written. */
class RolledBack extends Error {
  constructor(readonly pass: Pass) {
    super();
  }
}

async function planChanges(
  reader: Reader,
  { overlay, hasFaded }: Baseline,
  memories: readonly Memory[],
  { since = 0, spare = [] }: DreamOptions,
): Promise<Changes> {
  const spared = new Set(spare);
  const links = new Set((await linksOf(reader, overlay).execute()).map(({ older, newer }) => older + newer));
  const isRecent = ({ created_at }: Memory) => created_at >= since;
  const open = memories.filter(({ digest }) => !spared.has(digest));
  const scopes = [...new Set(open.map(({ repo }) => repo))].map((repo) =>
    open.filter((memory) => memory.repo === repo && !hasFaded(memory)),
  );
  const merged = scopes.flatMap(findDuplicates).filter(({ memory, into }) => isRecent(memory) || isRecent(into));
  const gone = new Set(merged.map(({ memory }) => memory));
  const linked = scopes
    .flatMap((scope) => findKin(scope.filter((memory) => !gone.has(memory))))
    .filter(([older, newer]) => [older, newer].some(isRecent) && !links.has(older.digest + newer.digest));
  return { merged, linked, faded: open.filter(hasFaded) };
}

/** Makes the planned changes and checks them in one transaction, which commits only if nothing has been lost. */
export function tryPass(
  { store, machine }: Context,
  baseline: Baseline,
  plan: (reader: Reader, memories: readonly Memory[]) => Promise<Changes>,
  { since, dryRun }: DreamOptions,
): Promise<Pass> {
  const { overlay } = baseline;
  const attempt = store.write(async (tx) => {
    const before = await listMemories(tx, { overlay, repo: "" });
    const changes = await plan(tx, before);
    const gaps: Pass["gaps"] = await findGaps(tx, overlay, since ?? tx.now - GAP_WINDOW_MS);
    const id = await applyDream(
      tx,
      overlay,
      changes,
      gaps.map(({ summary }) => summary),
    );
    const changesAny = Object.values(changes).some(({ length }) => length > 0);
    const lost = changesAny ? await findLosses(tx, baseline, before) : [];
    const pass = { ...changes, id, memories: before.length, gaps, lost };
    if (dryRun || lost.length > 0) throw new RolledBack({ ...pass, id: null });

    for (const gap of gaps) gap.approval = await raiseGap(tx, machine, overlay, gap);
    const data = { overlay, merged: pass.merged.length, linked: pass.linked.length, faded: pass.faded.length };
    await tx.log({ kind: "dream.accepted", message: `Dream ${id} passed its recall check`, data });
    return pass;
  });
  return attempt.catch((error: unknown) => (error instanceof RolledBack ? error.pass : Promise.reject(error)));
}

/** One pass over an overlay's memories. A rejected one is tried once more, sparing what it would have lost. */
export const dream = (context: Context, overlay: string, options: DreamOptions): Promise<Pass> =>
  withGlobalLock(context, `dream ${overlay}`, async () => {
    const baseline = await readBaseline(context, overlay);
    const sparing = (lost: readonly Memory[]) => {
      const spare = [...(options.spare ?? []), ...lost.map(({ digest }) => digest)];
      const plan = (reader: Reader, all: readonly Memory[]) =>
        planChanges(reader, baseline, all, { ...options, spare });
      return tryPass(context, baseline, plan, options);
    };
    const first = await sparing([]);
    const pass = first.lost.length > 0 ? await sparing(first.lost) : first;
    if (pass.lost.length > 0 && !options.dryRun)
      await context.store.write((tx) => recordDream(tx, overlay, "rejected", { removed: [], tagged: [], gaps: [] }));
    return pass;
  });

export const rejectionOf = ({ lost }: Pass) =>
  refused(
    "dream_rejected",
    `The pass was rejected, and nothing has changed. These memories could no longer be recalled: ${lost
      .slice(0, 10)
      .map(({ id }) => id)
      .join(", ")}.`,
    "t3 dream run --since 7d tries a smaller pass.",
  );

/** Passes are undone newest first, since each builds on the one before. */
export const undoDream = ({ store }: Context, overlay: string): Promise<Dream> =>
  store.write(async (tx) => {
    const accepted = dreamsOf(tx, overlay).selectAll().where("state", "=", "accepted");
    const last = await accepted.orderBy("id", "desc").limit(1).executeTakeFirst();
    if (!last) throw refused("nothing_to_undo", "No dream has changed the memories here.", "t3 memory list");
    await revertDream(tx, last);
    await tx.log({ kind: "dream.undone", message: `Dream ${last.id} was undone`, data: { overlay } });
    return last;
  });
