import { clip } from "../../core/text.js";
import { type Memory, searchMemories } from "../../store/memories.js";
import type { Reader } from "../../store/store.js";

const USUAL_RECALL = 5;
const MOST_CHARACTERS = 1000;

/** The memories that bear on a task, each short enough for a prompt. */
export async function recall(
  reader: Reader,
  overlay: string,
  repos: readonly string[],
  task: string,
  limit = USUAL_RECALL,
): Promise<Memory[]> {
  const found = await searchMemories(reader, overlay, repos, task, limit);
  return found.map((memory) => ({ ...memory, content: clip(memory.content, MOST_CHARACTERS) }));
}
