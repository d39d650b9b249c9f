import { bearsOn, MOST_RECALLED_CHARACTERS } from "../../core/learning/lessons.js";
import { clip } from "../../core/text.js";
import { linkedTo } from "../../store/dreams.js";
import { pathsEverywhere } from "../../store/machines.js";
import { type Memory, searchMemories } from "../../store/memories.js";
import type { Reader } from "../../store/store.js";

const USUAL_RECALL = 5;
/** Some of what the index finds is only a lesson that happens to share a word. */
const FOUND_PER_RECALLED = 4;

/** The memories that bear on a task, each short enough for a prompt. Any room left goes to those linked to them. */
export async function recall(
  reader: Reader,
  overlay: string,
  repos: readonly string[],
  task: string,
  limit = USUAL_RECALL,
): Promise<Memory[]> {
  const clones = repos.flatMap(await pathsEverywhere(reader));
  const matches = await searchMemories(reader, overlay, clones, task, limit * FOUND_PER_RECALLED);
  const found = matches.filter(bearsOn(task));
  if (found.length < limit) found.push(...(await linkedTo(reader, found)));
  return found
    .slice(0, limit)
    .map((memory) => ({ ...memory, content: clip(memory.content, MOST_RECALLED_CHARACTERS) }));
}
