import { randomUUID } from "node:crypto";
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** Journals as JSON Lines files, which outlive a killed process. */
export function fileJournals(folder) {
  const fileOf = (id) => join(folder, `${id}.jsonl`);

  async function open(id) {
    if (!existsSync(fileOf(id))) return undefined;
    const entries = readFileSync(fileOf(id), "utf8")
      .split("\n")
      .filter(Boolean)
      .map((line) => JSON.parse(line));
    return { id, entries, append: async (entry) => appendFileSync(fileOf(id), `${JSON.stringify(entry)}\n`) };
  }

  function create() {
    const id = randomUUID();
    appendFileSync(fileOf(id), "");
    return open(id);
  }
  return { open, create };
}
