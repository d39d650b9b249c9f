import { join } from "node:path";
import type { Entry } from "../../core/journal.js";
import { ticketName } from "../../core/machines/ticket.js";
import { badUsage, refused } from "../../core/problems.js";
import type { RunOptions } from "../../core/run-options.js";
import type { Context } from "../../runtime/context.js";
import { readRun, type Run, runsIn, runsOfConversation } from "../../store/runs.js";
import type { Reader } from "../../store/store.js";
import type { Where } from "./config-file.js";
import { findScope } from "./workplace.js";

/** A run as it truly stands. The row of one that was killed still says that it is running. */
export interface RunRecord extends Run {
  status: string;
  /** The next run of its conversation. */
  resumed_as: number | null;
}

async function isLive({ adapters }: Context, { outcome, process }: Run): Promise<boolean> {
  return outcome === null && (await adapters.processes()).isAlive(process ?? "");
}

async function statusOf(context: Context, run: Run): Promise<string> {
  if (run.outcome === null) return (await isLive(context, run)) ? "running" : "failed:killed";
  if (run.outcome === "finished" || run.outcome === "asked") return "completed";
  return run.outcome === "waiting" ? "pending_approval" : `failed:${run.error_code ?? run.outcome}`;
}

export async function recordOf(context: Context, run: Run): Promise<RunRecord> {
  const next = await context.store.db
    .selectFrom("runs")
    .select("id")
    .where("conversation", "=", run.conversation ?? "")
    .where("id", ">", run.id)
    .orderBy("id")
    .executeTakeFirst();
  return { ...run, status: await statusOf(context, run), resumed_as: next?.id ?? null };
}

/** Newest first. */
export async function listRecords(context: Context, where: Where, which: "all" | "own" | "background", limit: number) {
  const runs = await runsIn(context.store, await findScope(context, where))
    .selectAll()
    .$if(which === "own", (query) => query.where("phase", "=", "task"))
    .$if(which === "background", (query) => query.where("mark", "is not", null))
    .orderBy("id", "desc")
    .limit(limit)
    .execute();
  return Promise.all(runs.map((run) => recordOf(context, run)));
}

/** A number finds its run from anywhere, unless the caller says where to look. */
export async function findRun(context: Context, where: Where, id: number): Promise<Run> {
  const run = await readRun(context.store, id);
  if (!(where.root ?? where.config ?? where.profile ?? context.overlay)) return run;
  const here = runsIn(context.store, await findScope(context, where));
  if (await here.select("id").where("id", "=", id).executeTakeFirst()) return run;
  throw badUsage("unknown_run", `Run ${id} belongs to ${run.repo || run.overlay}.`, "Leave out --root and --overlay.");
}

/** The run itself or, for a subagent, the one that was waiting for it. */
export async function topRunOf(reader: Reader, run: Run): Promise<Run> {
  const parents = run.parent ? await runsOfConversation(reader, run.parent) : [];
  const parent = parents.findLast(({ id }) => id < run.id);
  return parent ? topRunOf(reader, parent) : run;
}

/** Its subagents ran in its process, and started after it. */
export async function costWithSubagents(reader: Reader, { id, conversation, process, cost_usd }: Run): Promise<number> {
  const subagents = await reader.db
    .selectFrom("runs")
    .selectAll()
    .where("id", ">", id)
    .where((eb) => eb.and({ parent: conversation ?? "", process }))
    .execute();
  const costs = await Promise.all(subagents.map((subagent) => costWithSubagents(reader, subagent)));
  return costs.reduce((sum, cost) => sum + cost, cost_usd);
}

export function requireOwnAgent({ id, ticket_id, conversation, options }: Run): {
  conversation: string;
  options: RunOptions;
} {
  if (conversation && options) return { conversation, options };
  const next = ticket_id ? `t3 deliver ${ticketName(ticket_id)}` : "t3 agent runs";
  throw refused("not_a_task", `Run ${id} was not started by t3 agent run.`, next);
}

/** A conversation has one writer at a time. `own` is the caller's run. */
export async function requireAtRest(
  context: Context,
  reader: Reader,
  conversation: string,
  own?: number,
): Promise<void> {
  for (const run of await runsOfConversation(reader, conversation)) {
    if (run.id !== own && (await isLive(context, run)))
      throw refused("run_is_live", `Run ${run.id} is still running.`, `t3 agent status ${run.id}`);
  }
}

/** A conversation's approvals stand under the number of its first run. */
export const askerOf = async (reader: Reader, conversation: string): Promise<string> =>
  `run ${(await runsOfConversation(reader, conversation))[0]?.id}`;

/** What a background run printed. */
export const logOf = ({ home }: Context, run: number): string => join(home, "logs", `run-${run}.log`);

export const eventsOf = ({ db }: Reader, run: number) => db.selectFrom("events").selectAll().where("run_id", "=", run);

export const lastHeartbeat = (reader: Reader, run: number) =>
  eventsOf(reader, run).where("kind", "=", "run.heartbeat").orderBy("id", "desc").limit(1).executeTakeFirst();

export interface Step {
  kind: string;
  text: string;
}

function stepsOf(entry: Entry): Step[] {
  if (entry.kind === "task")
    return [{ kind: "task", text: entry.text }, ...entry.memories.map((text) => ({ kind: "memory", text }))];
  if (entry.kind === "tool_finished") return [{ kind: entry.failed ? "error" : "result", text: entry.output }];
  if (entry.kind === "reminder" || entry.kind === "compaction") return [{ kind: entry.kind, text: entry.text }];
  if (entry.kind !== "reply") return [];
  const { text, calls } = entry.reply;
  const called = calls.map(({ id, name, input }) => ({ kind: "call", text: `${id} ${name} ${JSON.stringify(input)}` }));
  return text ? [{ kind: "text", text }, ...called] : called;
}

/** What was said and done in one run. Empty once it has been pruned. */
export async function transcriptOf({ db }: Reader, run: number): Promise<Step[]> {
  const rows = await db
    .selectFrom("transcripts")
    .select(["kind", "content"])
    .where("run_id", "=", run)
    .orderBy("id")
    .execute();
  const entries = rows.filter(({ kind }) => kind === "entry");
  return entries.length > 0
    ? entries.flatMap(({ content }) => stepsOf(JSON.parse(content)))
    : rows.map(({ kind, content }) => ({ kind, text: content }));
}
