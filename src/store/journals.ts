import { randomUUID } from "node:crypto";
import { type Entry, type Journal, type Journals, titleOf } from "../core/journal.js";
import { clip, oneLine } from "../core/text.js";
import { addUsage, noUsage } from "../core/usage.js";
import { type Ending, endRun, readRun, recordRunProgress, runsOfConversation, startRun } from "./runs.js";
import type { Reader, Store, Transaction } from "./store.js";

// The built-in agent's journals. One is the transcript entries of all the runs of a conversation.

export const titleFor = (text: string): string => clip(oneLine(text.slice(0, 2000)), 200);

export const lineOf = (entry: Entry) => ({ kind: "entry", content: JSON.stringify(entry) }) as const;

/** Empty once the conversation has been pruned. */
export async function readEntries({ db }: Reader, conversation: string): Promise<Entry[]> {
  const rows = await db
    .selectFrom("runs")
    .innerJoin("transcripts", "run_id", "runs.id")
    .select("content")
    .where("conversation", "=", conversation)
    .where("kind", "=", "entry")
    .orderBy("transcripts.id")
    .execute();
  return rows.map(({ content }): Entry => JSON.parse(content));
}

export interface StoredJournals extends Journals {
  /** Ends the runs of the subagents that are still at work. */
  endSubagents(tx: Transaction, ending: Ending): Promise<void>;
}

/** The journals that one run writes: its own, and its subagents', each of which gets a run of its own. */
export function storedJournals(store: Store, run: number): StoredJournals {
  const subagents = new Map<string, number>();

  /** It draws on its parent's share of the caps, and so claims none. */
  async function startSubagent(tx: Transaction, conversation: string, parent: string, title: string | null) {
    const { ticket_id, overlay, repo, phase, runner, account, lane, process, options } = await readRun(tx, run);
    const shared = { ticket_id, overlay, repo, phase, runner, account, lane, process, options };
    subagents.set(conversation, await startRun(tx, { ...shared, conversation, parent, title, budget_usd: 0 }));
  }

  async function endSubagent(tx: Transaction, conversation: string, ending: Ending) {
    const id = subagents.get(conversation);
    subagents.delete(conversation);
    if (id) await endRun(tx, id, ending);
  }

  function journalOf(id: string, entries: Entry[], origin?: { parent: string | null; title: string | null }): Journal {
    const delegated = new Map(
      entries.flatMap((entry) => (entry.kind === "delegated" ? [[entry.number, entry.journal]] : [])),
    );
    let usage = noUsage;

    async function save(tx: Transaction, entry: Entry) {
      if (origin?.parent && !subagents.has(id)) await startSubagent(tx, id, origin.parent, origin.title);
      const own = subagents.get(id) ?? run;
      if ("usage" in entry) usage = addUsage(usage, entry.usage);
      // A crash must forget neither what was spent nor which conversation spent it.
      await recordRunProgress(tx, own, {
        lines: [lineOf(entry)],
        ...("usage" in entry && { usage, conversation: id }),
      });
      if (entry.kind === "tool_started")
        await tx.log({ kind: "tool.started", run: own, message: titleFor(titleOf(entry.call)) });
      if (entry.kind === "delegated") delegated.set(entry.number, entry.journal);
      const child = entry.kind === "tool_finished" && delegated.get(entry.number);
      if (child) await endSubagent(tx, child, { outcome: entry.failed ? "failed" : "finished", summary: entry.output });
    }
    return { id, entries, append: (entry) => store.write((tx) => save(tx, entry)) };
  }

  return {
    async create(task, parent) {
      const id = randomUUID();
      if (!parent) return journalOf(id, []);
      const origin = { parent, title: titleFor(task) };
      await store.write((tx) => startSubagent(tx, id, parent, origin.title));
      return journalOf(id, [], origin);
    },

    async open(id) {
      const [first] = await runsOfConversation(store, id);
      const entries = await readEntries(store, id);
      // A subagent may have been cut short before its first entry.
      return first && (entries.length > 0 || first.parent) ? journalOf(id, entries, first) : undefined;
    },

    async endSubagents(tx, ending) {
      for (const conversation of subagents.keys()) await endSubagent(tx, conversation, ending);
    },
  };
}
