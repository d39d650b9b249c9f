import { type Selectable, sql } from "kysely";
import { badUsage } from "../core/problems.js";
import type { Scope } from "../core/run-options.js";
import { searchTerms, spaced } from "../core/search-terms.js";
import type { Schema } from "./schema.js";
import type { Reader, Transaction } from "./store.js";

// The only module that knows how memories are indexed and ranked.

export type Memory = Selectable<Schema["memories"]>;

export interface NewMemory {
  content: string;
  tags: readonly string[];
  createdAt?: number | undefined;
}

/** Those of the repositories and of their whole overlay. With no repository named, all of the overlay's. */
const memoriesIn = ({ db }: Reader, overlay: string, repos: readonly string[]) =>
  db
    .selectFrom("memories")
    .selectAll("memories")
    .where("overlay", "=", overlay)
    .$if(!repos.includes(""), (query) => query.where("repo", "in", [...repos, ""]));

/** The same words again only add their tags. */
export async function saveMemory(
  { db, now, actor }: Transaction,
  scope: Scope,
  { content, tags, createdAt = now }: NewMemory,
) {
  // Loading this takes longer than a search does.
  const { hash } = await import("node:crypto");
  const key = { ...scope, digest: hash("sha1", content) };
  const earlier = await db
    .selectFrom("memories")
    .select(["id", "tags"])
    .where((eb) => eb.and(key))
    .executeTakeFirst();
  const allTags = [...new Set([...(earlier?.tags ?? []), ...tags])];
  const memory = await db
    .insertInto("memories")
    .values({ ...key, content, actor, tags: JSON.stringify(allTags), created_at: createdAt })
    .onConflict((conflict) =>
      conflict.columns(["overlay", "repo", "digest"]).doUpdateSet({ tags: JSON.stringify(allTags) }),
    )
    .returningAll()
    .executeTakeFirstOrThrow();
  if (earlier) await db.deleteFrom("memory_words").where("rowid", "=", earlier.id).execute();
  await db
    .insertInto("memory_words")
    .values({ rowid: memory.id, words: spaced([content, ...allTags].join(" ")) })
    .execute();
  return { memory, isNew: !earlier };
}

/** Newest first. */
export const listMemories = (reader: Reader, { overlay, repo }: Scope, limit?: number): Promise<Memory[]> =>
  memoriesIn(reader, overlay, [repo])
    .orderBy("created_at", "desc")
    .orderBy("id", "desc")
    .$if(limit !== undefined, (query) => query.limit(limit ?? 0))
    .execute();

export async function readMemory(reader: Reader, { overlay, repo }: Scope, id: number): Promise<Memory> {
  const memory = await memoriesIn(reader, overlay, [repo]).where("id", "=", id).executeTakeFirst();
  if (memory) return memory;
  throw badUsage("unknown_memory", `There is no memory ${id} here.`, "t3 memory list");
}

export async function deleteMemory(tx: Transaction, { id }: Memory): Promise<void> {
  await tx.db.deleteFrom("memories").where("id", "=", id).execute();
  await tx.db.deleteFrom("memory_words").where("rowid", "=", id).execute();
  await tx.log({ kind: "memory.deleted", message: `Memory ${id} was deleted` });
}

/** Those that share a word with the text, the best match first. A rare word counts for more than a common one. */
export async function searchMemories(
  { db }: Reader,
  overlay: string,
  repos: readonly string[],
  text: string,
  limit: number,
): Promise<Memory[]> {
  const query = searchTerms(text)
    .map((term) => `"${spaced(term)}"`)
    .join(" OR ");
  if (!query) return [];
  const best = memoriesIn({ db }, overlay, repos)
    .innerJoin("memory_words", "memory_words.rowid", "id")
    .where(sql<boolean>`memory_words match ${query}`);
  return best.orderBy("rank").orderBy("id", "desc").limit(limit).execute();
}

/** When a repository gets an overlay, its runs and memories come along. */
export async function moveScope({ db }: Transaction, from: string, overlay: string): Promise<void> {
  const kept = db
    .selectFrom("memories")
    .select("digest")
    .where((eb) => eb.and({ overlay, repo: from }));
  await db
    .updateTable("memories")
    .set({ overlay })
    .where("overlay", "=", from)
    .where("digest", "not in", kept)
    .execute();
  await db.updateTable("runs").set({ overlay }).where("overlay", "=", from).execute();
}
