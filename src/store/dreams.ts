import type { Selectable } from "kysely";
import { inBatches } from "./batches.js";
import { deleteMemories, listMemories, type Memory, saveMemory } from "./memories.js";
import type { Schema } from "./schema.js";
import type { Reader, Transaction } from "./store.js";
import type { DreamRecord } from "./tables/dreams.js";

export type Dream = Selectable<Schema["dreams"]>;

export interface Changes {
  merged: { memory: Memory; into: Memory }[];
  faded: Memory[];
  linked: [older: Memory, newer: Memory][];
}

export const dreamsOf = ({ db }: Reader, overlay: string) => db.selectFrom("dreams").where("overlay", "=", overlay);

export const linksOf = (reader: Reader, overlay: string) =>
  reader.db
    .selectFrom("memory_links")
    .select(["older", "newer"])
    .where("dream_id", "in", dreamsOf(reader, overlay).select("id"));

/** The memories that a dream has linked to any of these, in the same scope. */
export async function linkedTo(reader: Reader, memories: readonly Memory[]): Promise<Memory[]> {
  const [first] = memories;
  if (!first) return [];
  const digests = memories.map(({ digest }) => digest);
  const links = await linksOf(reader, first.overlay)
    .where((eb) => eb("older", "in", digests).or("newer", "in", digests))
    .execute();
  const others = links.flatMap(({ older, newer }) => [older, newer]).filter((digest) => !digests.includes(digest));
  if (others.length === 0) return [];
  return reader.db
    .selectFrom("memories")
    .selectAll()
    .where("overlay", "=", first.overlay)
    .where("repo", "in", [...new Set(memories.map(({ repo }) => repo))])
    .where("digest", "in", others)
    .orderBy("id", "desc")
    .execute();
}

const scopeOf = ({ overlay, repo }: Memory) => ({ overlay, repo });

export async function recordDream(tx: Transaction, overlay: string, state: Dream["state"], record: DreamRecord) {
  const row = { overlay, state, at: tx.now, data: JSON.stringify(record) };
  return (await tx.db.insertInto("dreams").values(row).returning("id").executeTakeFirstOrThrow()).id;
}

/** Without those that involve a memory which has been deleted or tagged since they were planned. */
async function stillSound(tx: Transaction, overlay: string, { merged, faded, linked }: Changes): Promise<Changes> {
  const versionOf = ({ id, repo, digest, tags }: Memory) => JSON.stringify([id, repo, digest, tags]);
  const current = new Set((await listMemories(tx, { overlay, repo: "" })).map(versionOf));
  const isUnchanged = (memory: Memory) => current.has(versionOf(memory));
  return {
    merged: merged.filter(({ memory, into }) => isUnchanged(memory) && isUnchanged(into)),
    faded: faded.filter(isUnchanged),
    linked: linked.filter((pair) => pair.every(isUnchanged)),
  };
}

/** Gives the changes that it has made, and the number of the dream that can undo them. */
export async function applyDream(tx: Transaction, overlay: string, planned: Changes, gaps: string[]) {
  const { merged, faded, linked } = await stillSound(tx, overlay, planned);
  const tagged: DreamRecord["tagged"] = [];
  for (const { memory, into } of merged) {
    const tags = memory.tags.filter((tag) => !into.tags.includes(tag));
    if (tags.length === 0) continue;
    await saveMemory(tx, scopeOf(into), { content: into.content, tags });
    tagged.push({ repo: into.repo, digest: into.digest, tags });
  }
  const removed = [...merged.map(({ memory }) => memory), ...faded];
  for (const memories of inBatches(removed)) await deleteMemories(tx, memories);

  const state = removed.length + linked.length > 0 ? "accepted" : "empty";
  const dream_id = await recordDream(tx, overlay, state, { removed, tagged, gaps });
  const links = linked.map(([older, newer]) => ({ dream_id, older: older.digest, newer: newer.digest }));
  for (const rows of inBatches(links)) await tx.db.insertInto("memory_links").values(rows).execute();
  return { id: dream_id, merged, faded, linked };
}

/** Under its old number, unless another memory has been given that since. */
async function restore(tx: Transaction, memory: Memory): Promise<void> {
  const { id, content, tags, actor, created_at: createdAt } = memory;
  const isTaken = await tx.db.selectFrom("memories").select("id").where("id", "=", id).executeTakeFirst();
  await saveMemory({ ...tx, actor }, scopeOf(memory), { id: isTaken ? undefined : id, content, tags, createdAt });
}

/** What has been saved or deleted since the pass stays so. */
export async function revertDream(tx: Transaction, { id, overlay, data: { removed, tagged } }: Dream): Promise<void> {
  for (const { repo, digest, tags } of tagged) {
    const survivor = await tx.db
      .selectFrom("memories")
      .selectAll()
      .where((eb) => eb.and({ overlay, repo, digest }))
      .executeTakeFirst();
    if (!survivor) continue;
    await deleteMemories(tx, [survivor]);
    await restore(tx, { ...survivor, tags: survivor.tags.filter((tag) => !tags.includes(tag)) });
  }
  for (const memory of removed.toSorted((a, b) => a.id - b.id)) await restore(tx, { ...memory, overlay });
  await tx.db.deleteFrom("memory_links").where("dream_id", "=", id).execute();
  await tx.db.updateTable("dreams").set({ state: "undone" }).where("id", "=", id).execute();
}
