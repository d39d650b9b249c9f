import { saysAllOf } from "../../../core/learning/consolidate.js";
import { isLesson, sourcesOf } from "../../../core/learning/lessons.js";
import { topicWords } from "../../../core/learning/likeness.js";
import { ticketName } from "../../../core/machines/ticket.js";
import type { Context } from "../../../runtime/context.js";
import { readSettings } from "../../../runtime/settings.js";
import { listMemories, type Memory } from "../../../store/memories.js";
import type { Reader } from "../../../store/store.js";
import { recall } from "../../memory/recall.js";
import { overlayById } from "../../projects/overlays.js";

/** What an overlay's recent work recalls, before a pass. */
export interface Baseline {
  overlay: string;
  probes: { repo: string; task: string; recalled: Memory[] }[];
  /** Whether it is an old lesson of an agent's, which a fair number of later tickets have had no use for. */
  hasFaded(this: void, memory: Memory): boolean;
}

const DAY_MS = 24 * 3600_000;
const MOST_REPLAYED = 200;
/** A project that has been at rest forgets nothing. */
const TICKETS_TO_FADE = 20;
/** Removing anything shifts the ranks of the rest a little, so afterwards a memory may come this far down. */
const DEPTH = 20;
const RARE_WORDS = 3;

/** Replays the latest tickets and runs against the memories, as their prompts would. */
export async function readBaseline(context: Context, overlay: string): Promise<Baseline> {
  const { db } = context.store;
  const cutoff = context.now() - (await readSettings(context, overlay || undefined)).lesson_decay_days * DAY_MS;
  const tickets = await db
    .selectFrom("tickets")
    .select(["id", "repo", "title", "text", "created_at"])
    .where("overlay", "=", overlay)
    .orderBy("id", "desc")
    .limit(MOST_REPLAYED)
    .execute();
  const runs = await db
    .selectFrom("runs")
    .select(["repo", "title"])
    .where("overlay", "=", overlay)
    .where("title", "is not", null)
    .orderBy("id", "desc")
    .limit(MOST_REPLAYED)
    .execute();
  const repos = tickets.length > 0 ? (await overlayById(context, overlay)).repos : [];
  const pathOf = (repo: string) => repos.find(({ name }) => name === repo)?.path ?? "";
  const tasks = [
    ...tickets.map(({ repo, title, text }) => ({ repo: pathOf(repo), task: `${title}\n${text.body}` })),
    ...runs.map(({ repo, title }) => ({ repo, task: title ?? "" })),
  ];

  const probes = [];
  for (const { repo, task } of tasks)
    probes.push({ repo, task, recalled: await recall(context.store, overlay, [repo], task) });
  const inUse = new Set(probes.flatMap(({ recalled }) => recalled.map(({ id }) => id)));
  const recent = tickets.filter(({ created_at }) => created_at >= cutoff);
  const recentNames = new Set(recent.map(({ id }) => ticketName(id)));
  return {
    overlay,
    probes,
    hasFaded: (memory) =>
      memory.created_at < cutoff &&
      memory.actor !== "person" &&
      isLesson(memory) &&
      !inUse.has(memory.id) &&
      !sourcesOf(memory).some((name) => recentNames.has(name)) &&
      recent.filter(({ repo }) => ["", pathOf(repo)].includes(memory.repo)).length >= TICKETS_TO_FADE,
  };
}

/** Asking by a memory's rarest words is many times quicker than by all of them, and usually enough. */
function rarestWordsAmong(memories: readonly Memory[]): (memory: Memory) => string {
  const counts = new Map<string, number>();
  for (const { content } of memories)
    for (const word of topicWords(content)) counts.set(word, (counts.get(word) ?? 0) + 1);
  return ({ content }) =>
    topicWords(content)
      .sort((a, b) => (counts.get(a) ?? 0) - (counts.get(b) ?? 0))
      .slice(0, RARE_WORDS)
      .join(" ");
}

/**
 * The memories that could be recalled before and now cannot, neither themselves nor through one that says all that they
 * did. It asks the real index, and knows nothing of what the pass meant to do: each replayed task must find what it
 * found, and each memory that has gone must be found by its own words, unless it had faded.
 */
export async function findLosses(reader: Reader, baseline: Baseline, before: readonly Memory[]): Promise<Memory[]> {
  const { overlay, probes, hasFaded } = baseline;
  const ask = (repo: string, task: string) => recall(reader, overlay, [repo], task, DEPTH);
  const holds = (found: Memory[], memory: Memory) =>
    found.some((other) => other.repo === memory.repo && (other.id === memory.id || saysAllOf(other, memory)));
  const lost = new Set<number>();

  for (const { repo, task, recalled } of probes.filter((probe) => probe.recalled.length > 0)) {
    const found = await ask(repo, task);
    for (const memory of recalled) if (!holds(found, memory)) lost.add(memory.id);
  }

  const remaining = new Set((await listMemories(reader, { overlay, repo: "" })).map(({ id }) => id));
  const rarestWordsOf = rarestWordsAmong(before);
  for (const memory of before.filter((each) => !remaining.has(each.id) && !hasFaded(each))) {
    const isFound =
      holds(await ask(memory.repo, rarestWordsOf(memory)), memory) ||
      holds(await ask(memory.repo, memory.content), memory);
    if (!isFound) lost.add(memory.id);
  }
  return before.filter(({ id }) => lost.has(id));
}
