import { type Selectable, sql } from "kysely";
import { badUsage } from "../core/problems.js";
import type { Scope } from "../core/run-options.js";
import { searchTerms, spaced } from "../core/search-terms.js";
import { isPostgres } from "./postgres/dialect.js";
import type { Schema } from "./schema.js";
import type { Reader, Transaction } from "./store.js";

// The only module that knows how memories are indexed and ranked.

export type Memory = Selectable<Schema["memories"]>;

export interface NewMemory {
  /** A free one, for a memory that is being restored. */
  id?: number | undefined;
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

/** Postgres's index holds at most 1 MiB of a text. */
const MOST_INDEXED = 200_000;

/** What SQLite's tokenizer does. Postgres's keeps accents, takes a path for one word, and folds case by its locale. */
const folded = (text: string) =>
  text
    .toLowerCase()
    .normalize("NFD")
    .replace(/[\u0300-\u036f]/g, "")
    .normalize()
    .replace(/[^\p{L}\p{N}\p{M}]+/gu, " ");

/** Takes one or more. */
export async function indexMemories({ db }: Reader, memories: readonly Pick<Memory, "id" | "content" | "tags">[]) {
  const rows = memories.map(({ id, content, tags }) => {
    const text = spaced([...tags, content].join(" "));
    const words = isPostgres(db) ? sql<string>`to_tsvector('stems', ${folded(text.slice(0, MOST_INDEXED))})` : text;
    return { rowid: id, words };
  });
  await db.insertInto("memory_words").values(rows).execute();
}

/** The same words again only add their tags. */
export async function saveMemory(
  { db, now, actor }: Transaction,
  scope: Scope,
  { id, content, tags, createdAt = now }: NewMemory,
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
    .values({ ...key, id, content, actor, tags: JSON.stringify(allTags), created_at: createdAt })
    .onConflict((conflict) =>
      conflict.columns(["overlay", "repo", "digest"]).doUpdateSet({ tags: JSON.stringify(allTags) }),
    )
    .returningAll()
    .executeTakeFirstOrThrow();
  if (earlier) await db.deleteFrom("memory_words").where("rowid", "=", earlier.id).execute();
  await indexMemories({ db }, [memory]);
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

export async function deleteMemories({ db }: Transaction, memories: readonly Memory[]): Promise<void> {
  const ids = memories.map(({ id }) => id);
  await db.deleteFrom("memories").where("id", "in", ids).execute();
  await db.deleteFrom("memory_words").where("rowid", "in", ids).execute();
}

/** Postgres's own rank does not know how rare a word is. */
const rankedInPostgres = (terms: string[]) =>
  sql<{ rowid: number; rank: number }>`(
    select rowid, -sum(score * ln(1 + (select count(*) from memory_words) / holders)) as rank
    from (
      select rowid, ts_rank(words, phrase, 1) as score, cast(count(*) over (partition by term) as float) as holders
      from unnest(cast(${terms.map(folded)} as text[])) as term, phraseto_tsquery('stems', term) as phrase, memory_words
      where words @@ phrase
    ) as hits
    group by rowid
  )`.as("ranked");

/** Those that share a word with the text, the best match first. A rare word counts for more than a common one. */
export async function searchMemories(
  { db }: Reader,
  overlay: string,
  repos: readonly string[],
  text: string,
  limit: number,
): Promise<Memory[]> {
  const terms = searchTerms(text).map(spaced);
  if (terms.length === 0) return [];
  const best = memoriesIn({ db }, overlay, repos)
    .orderBy(sql`rank`)
    .orderBy("id", "desc")
    .limit(limit);
  if (isPostgres(db)) return best.innerJoin(rankedInPostgres(terms), "ranked.rowid", "id").execute();
  return best
    .innerJoin("memory_words", "memory_words.rowid", "id")
    .where(sql<boolean>`memory_words match ${terms.map((term) => `"${term}"`).join(" OR ")}`)
    .execute();
}

/** When a repository gets an overlay, its runs, memories and proposals come along. */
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
  for (const table of ["runs", "dreams", "proposals"] as const)
    await db.updateTable(table).set({ overlay }).where("overlay", "=", from).execute();
  await db.updateTable("proposals").set({ scope: overlay }).where("scope", "=", from).execute();
}
