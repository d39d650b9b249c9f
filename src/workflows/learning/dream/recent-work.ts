import { setImmediate as breathe } from "node:timers/promises";
import type { Context } from "../../../runtime/context.js";
import type { Memory } from "../../../store/memories.js";
import type { Reader } from "../../../store/store.js";
import { isNoJob } from "../../../store/tickets.js";
import { recall } from "../../memory/recall.js";
import { overlayById } from "../../projects/overlays.js";

/** An overlay's latest tickets and runs, which a dream replays against its memories. */
export interface RecentWork {
  overlay: string;
  /** Each `repo` is a scope's. */
  tickets: { id: number; repo: string; created_at: number }[];
  tasks: { repo: string; task: string }[];
  /** Recalls as a prompt would, and lets the process's timers run, which a query of SQLite alone never does. */
  ask(this: void, reader: Reader, of: { repo: string; task: string }, limit?: number): Promise<Memory[]>;
}

const MOST_REPLAYED = 200;

/** Without what t3 starts for its own ends, which says nothing of what the project needs. */
export async function readRecentWork(context: Context, overlay: string): Promise<RecentWork> {
  const { store, signal } = context;
  const rows = await store.db
    .selectFrom("tickets")
    .select(["id", "repo", "title", "text", "created_at"])
    .where("overlay", "=", overlay)
    .where(isNoJob)
    .orderBy("id", "desc")
    .limit(MOST_REPLAYED)
    .execute();
  const runs = await store.db
    .selectFrom("runs")
    .select(["repo", "title"])
    .where("overlay", "=", overlay)
    .where("title", "is not", null)
    .where("phase", "not in", ["eval", "directive"])
    .orderBy("id", "desc")
    .limit(MOST_REPLAYED)
    .execute();
  const repos = rows.length > 0 ? (await overlayById(context, overlay)).repos : [];
  const tickets = rows.map((row) => ({ ...row, repo: repos.find(({ name }) => name === row.repo)?.path ?? "" }));
  return {
    overlay,
    tickets,
    tasks: [
      ...tickets.map(({ repo, title, text }) => ({ repo, task: `${title}\n${text.body}` })),
      ...runs.map(({ repo, title }) => ({ repo, task: title ?? "" })),
    ],
    ask: (reader, { repo, task }, limit) =>
      breathe(undefined, { signal }).then(() => recall(reader, overlay, [repo], task, limit)),
  };
}
