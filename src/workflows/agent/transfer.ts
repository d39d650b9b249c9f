import * as z from "zod";
import type { Entry } from "../../core/journal.js";
import { refused } from "../../core/problems.js";
import type { Context } from "../../runtime/context.js";
import { lineOf, readEntries, titleFor } from "../../store/journals.js";
import { endRun, recordRunProgress, type Run, runsIn, runsOfConversation, startRun } from "../../store/runs.js";
import type { Reader, Transaction } from "../../store/store.js";
import { badImport, readJsonLines } from "../json-lines.js";
import type { Where } from "./config-file.js";
import { findRun, topRunOf } from "./records.js";
import { findScope, findWorkplace, type Workplace } from "./workplace.js";

// A conversation travels as a heading and then its journal's entries. Its subagents follow it in the same way.

const heading = z.object({
  kind: z.literal("run"),
  conversation: z.uuid(),
  parent: z.uuid().nullable(),
  runner: z.string().max(500),
  finished: z.boolean(),
  answer: z.string().nullable(),
});

const amount = z.number().nonnegative();
const text = z.string();
const number = z.int().positive();
const usage = z.object({
  costUsd: amount,
  inputTokens: amount,
  cacheReadTokens: amount,
  outputTokens: amount,
  model: text.nullable(),
});
const call = z.object({ id: text, name: text, input: z.unknown().default({}) });
const native = z.object({ model: text, parts: z.array(z.unknown()) });
const reply = z.object({ text, calls: z.array(call), truncated: z.boolean().optional(), native: native.optional() });

export const exportedLine = z.discriminatedUnion("kind", [
  heading,
  z.object({ kind: z.literal("instructions"), text }),
  z.object({ kind: z.literal("task"), text, memories: z.array(text) }),
  z.object({ kind: z.literal("reply"), reply, usage }),
  z.object({ kind: z.literal("wasted"), usage }),
  z.object({ kind: z.literal("reminder"), text }),
  z.object({ kind: z.literal("tool_started"), number, call }),
  z.object({
    kind: z.literal("tool_finished"),
    number,
    call: call.omit({ input: true }),
    output: text,
    failed: z.boolean(),
    seen: z.tuple([z.string(), z.string()]).optional(),
  }),
  z.object({
    kind: z.literal("edit"),
    path: text,
    before: text.nullable(),
    after: text,
    head: amount,
    removed: text,
    tail: amount,
  }),
  z.object({ kind: z.literal("delegated"), number, journal: z.uuid() }),
  z.object({ kind: z.literal("compaction"), text, usage }),
]);

type Line = z.output<typeof exportedLine>;
type Conversation = z.output<typeof heading> & { entries: Entry[] };

const delegatesOf = (entries: readonly Entry[]) =>
  entries.flatMap((entry) => (entry.kind === "delegated" ? entry.journal : []));

async function linesOf(reader: Reader, conversation: string): Promise<Line[]> {
  const last = (await runsOfConversation(reader, conversation)).at(-1);
  const entries = await readEntries(reader, conversation);
  if (!last || (entries.length === 0 && !last.parent)) return [];
  const { parent, runner, outcome, summary: answer } = last;
  const subagents = await Promise.all(delegatesOf(entries).map((child) => linesOf(reader, child)));
  return [
    { kind: "run", conversation, parent, runner, finished: outcome === "finished", answer },
    ...entries,
    ...subagents.flat(),
  ];
}

async function requireLines(context: Context, run: Run): Promise<Line[]> {
  const lines = await linesOf(context.store, (await topRunOf(context.store, run)).conversation ?? "");
  if (lines.length > 0) return lines;
  throw refused(
    "run_pruned",
    `Run ${run.id} has no recording: it was pruned, or was another agent's.`,
    "t3 agent runs",
  );
}

/** One run's conversation, or all of those here that still have their transcripts. */
export async function exportRuns(context: Context, where: Where, id: number | undefined): Promise<Line[]> {
  if (id !== undefined) return requireLines(context, await findRun(context, where, id));
  const runs = await runsIn(context.store, await findScope(context, where))
    .select("conversation")
    .where("phase", "=", "task")
    .where("parent", "is", null)
    .orderBy("id")
    .execute();
  const conversations = [...new Set(runs.flatMap(({ conversation }) => conversation ?? []))];
  return (await Promise.all(conversations.map((conversation) => linesOf(context.store, conversation)))).flat();
}

/** A subagent must follow its parent, so that no file can make a loop, or lead into a conversation that is not its own. */
function gather(lines: readonly Line[]): Conversation[] {
  const found = new Map<string, Conversation>();
  let current: Conversation | undefined;
  for (const line of lines) {
    if (line.kind !== "run") {
      if (!current) throw badImport("The file does not start with a run's heading, as t3 agent export writes it.");
      current.entries.push(line);
    } else if (found.has(line.conversation) || (line.parent && !found.has(line.parent))) {
      throw badImport(`The conversation ${line.conversation} is there twice, or comes before its parent.`);
    } else found.set(line.conversation, (current = { ...line, entries: [] }));
  }
  for (const { conversation, entries } of found.values()) {
    if (delegatesOf(entries).some((child) => found.get(child)?.parent !== conversation))
      throw badImport(`The conversation ${conversation} lacks one of its subagents.`);
  }
  return [...found.values()];
}

/** It brings no permission or approval along, and its cost stays in the ledger where it was spent. */
async function save(tx: Transaction, { scope, config }: Workplace, imported: Conversation): Promise<number> {
  const { conversation, parent, runner, entries, finished, answer } = imported;
  const run = await startRun(tx, {
    ...scope,
    ticket_id: null,
    phase: "task",
    account: "imported",
    lane: "metered",
    budget_usd: 0,
    conversation,
    parent,
    runner,
    title: titleFor(entries.find((entry) => entry.kind === "task")?.text ?? ""),
    options: { root: config.root, provider: "", mode: "prompt", subagentDepth: 0, approveCallIds: [] },
  });
  await recordRunProgress(tx, run, { lines: entries.map(lineOf) });
  await endRun(tx, run, { outcome: finished ? "finished" : "interrupted", summary: answer });
  return run;
}

/** All or nothing. A conversation that the store has already is left as it is, with its subagents. */
export async function importRuns(context: Context, where: Where, file: string) {
  const workplace = await findWorkplace(context, where);
  const conversations = gather(readJsonLines(context, file, exportedLine));
  return context.store.write(async (tx) => {
    const imported: number[] = [];
    const skipped = new Set<string | null>();
    for (const each of conversations) {
      const isKnown = (await runsOfConversation(tx, each.conversation)).length > 0;
      if (skipped.has(each.parent) || (isKnown && !each.parent)) skipped.add(each.conversation);
      else if (isKnown) throw badImport(`The subagent ${each.conversation} belongs to another run in this store.`);
      else imported.push(await save(tx, workplace, each));
    }
    return { imported, skipped: skipped.size };
  });
}
