import { saysAllOf } from "../../../core/learning/consolidate.js";
import { topicWords } from "../../../core/learning/likeness.js";
import { applyDream, type Changes } from "../../../store/dreams.js";
import { listMemories, type Memory } from "../../../store/memories.js";
import { rehearse } from "../../../store/rehearsal.js";
import type { Store } from "../../../store/store.js";
import type { RecentWork } from "./recent-work.js";

/** Removing anything shifts the ranks of the rest a little, so afterwards a memory may come this far down. */
const DEPTH = 20;
const RARE_WORDS = 3;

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

const holds = (found: Memory[], memory: Memory) =>
  found.some((other) => other.repo === memory.repo && (other.id === memory.id || saysAllOf(other, memory)));

/**
 * The memories that could be recalled before the changes and not after, neither themselves nor through one that says
 * all that they did. It makes the changes in a copy and asks its index, trusting nothing of what they were meant to do:
 * each replayed task must find what it found, and each memory that has gone must be found by its own words, unless it
 * had faded.
 */
export const findLosses = (store: Store, work: RecentWork, faded: ReadonlySet<number>, changes: Changes) =>
  rehearse(store, async (copy): Promise<Memory[]> => {
    const { overlay, tasks, ask } = work;
    const before = await listMemories(copy, { overlay, repo: "" });
    const probes = [];
    for (const task of tasks) probes.push({ task, recalled: await ask(copy, task) });
    await applyDream(copy, overlay, changes, []);

    const lost = new Set<number>();
    for (const { task, recalled } of probes.filter((probe) => probe.recalled.length > 0)) {
      const found = await ask(copy, task, DEPTH);
      for (const memory of recalled) if (!holds(found, memory)) lost.add(memory.id);
    }

    const remaining = new Set((await listMemories(copy, { overlay, repo: "" })).map(({ id }) => id));
    const rarestWordsOf = rarestWordsAmong(before);
    for (const memory of before.filter(({ id }) => !remaining.has(id) && !faded.has(id))) {
      const isFoundBy = async (task: string) => holds(await ask(copy, { repo: memory.repo, task }, DEPTH), memory);
      if (!(await isFoundBy(rarestWordsOf(memory))) && !(await isFoundBy(memory.content))) lost.add(memory.id);
    }
    return before.filter(({ id }) => lost.has(id));
  });
