import { findDuplicates, findKin } from "../../../core/learning/consolidate.js";
import { refused } from "../../../core/problems.js";
import { DAY_MS } from "../../../core/time.js";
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
import type { Transaction } from "../../../store/store.js";
import { findFaded } from "./decay.js";
import { findGaps, type Gap, raiseGap } from "./gaps.js";
import { findLosses } from "./recall-check.js";
import { readRecentWork } from "./recent-work.js";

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

/** What a pass is planned from. */
interface Survey {
  memories: Memory[];
  faded: ReadonlySet<number>;
  /** The two digests of each link, joined. */
  links: ReadonlySet<string>;
}

const GAP_WINDOW_MS = 30 * DAY_MS;

function planChanges({ memories, faded, links }: Survey, { since = 0, spare = [] }: DreamOptions): Changes {
  const spared = new Set(spare);
  const isRecent = ({ created_at }: Memory) => created_at >= since;
  const open = memories.filter(({ digest }) => !spared.has(digest));
  const scopes = [...new Set(open.map(({ repo }) => repo))].map((repo) =>
    open.filter((memory) => memory.repo === repo && !faded.has(memory.id)),
  );
  const merged = scopes.flatMap(findDuplicates).filter(({ memory, into }) => isRecent(memory) || isRecent(into));
  const gone = new Set(merged.map(({ memory }) => memory));
  const linked = scopes
    .flatMap((scope) => findKin(scope.filter((memory) => !gone.has(memory))))
    .filter(([older, newer]) => [older, newer].some(isRecent) && !links.has(older.digest + newer.digest));
  return { merged, linked, faded: open.filter(({ id }) => faded.has(id)) };
}

/** Plans a pass and checks it, writing nothing. One that would lose something is planned once more, sparing that. */
async function think(
  context: Context,
  overlay: string,
  options: DreamOptions,
  plan: typeof planChanges,
): Promise<Pass> {
  const { store } = context;
  const work = await readRecentWork(context, overlay);
  const memories = await listMemories(store, { overlay, repo: "" });
  const faded = await findFaded(context, work, memories);
  const links = new Set((await linksOf(store, overlay).execute()).map(({ older, newer }) => older + newer));

  async function sparing(kept: readonly Memory[]) {
    const spare = [...(options.spare ?? []), ...kept.map(({ digest }) => digest)];
    const changes = plan({ memories, faded, links }, { ...options, spare });
    const changesAny = Object.values(changes).some(({ length }) => length > 0);
    return { ...changes, lost: changesAny ? await findLosses(store, work, faded, changes) : [] };
  }
  const first = await sparing([]);
  const checked = first.lost.length > 0 ? await sparing(first.lost) : first;
  const gaps = await findGaps(store, overlay, options.since ?? context.now() - GAP_WINDOW_MS);
  return { ...checked, id: null, memories: memories.length, gaps };
}

async function keep(tx: Transaction, machine: string, overlay: string, pass: Pass): Promise<Pass> {
  const summaries = pass.gaps.map(({ summary }) => summary);
  const { id, merged, linked, faded } = await applyDream(tx, overlay, pass, summaries);
  const gaps = [];
  for (const gap of pass.gaps) gaps.push({ ...gap, approval: await raiseGap(tx, machine, overlay, gap) });
  const data = { overlay, merged: merged.length, linked: linked.length, faded: faded.length };
  await tx.log({ kind: "dream.accepted", message: `Dream ${id} passed its recall check`, data });
  return { ...pass, id, merged, linked, faded, gaps };
}

/** One pass over an overlay's memories. Other writers wait only while its changes are made. No `plan` is trusted. */
export const dream = (context: Context, overlay: string, options: DreamOptions, plan = planChanges): Promise<Pass> =>
  withGlobalLock(context, `dream ${overlay}`, async () => {
    const pass = await think(context, overlay, options, plan);
    if (options.dryRun) return pass;
    return context.store.write(async (tx) => {
      if (pass.lost.length === 0) return keep(tx, context.machine, overlay, pass);
      await recordDream(tx, overlay, "rejected", { removed: [], tagged: [], gaps: [] });
      return pass;
    });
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
