import { type Generated, type Kysely, sql } from "kysely";
import type { Actor } from "../../core/permissions.js";
import { type Json, tableMaker } from "./maker.js";

export interface MemoryTables {
  /** `overlay` and `repo` are as a `Scope` says. `digest` is of the content, which a scope holds once. */
  memories: {
    id: Generated<number>;
    overlay: string;
    repo: string;
    digest: string;
    actor: Actor;
    created_at: number;
    tags: Json<string[]>;
    content: string;
  };
  /** The full-text index. `rowid` is a memory's id. */
  memory_words: { rowid: number; words: string; rank: Generated<number> };
}

// prettier-ignore
export async function createMemoryTables<Schema>(db: Kysely<Schema>): Promise<void> {
  await tableMaker(db)("memories", {
    id: "id", overlay: "text", repo: "text", digest: "text", actor: "text", created_at: "bigint", tags: "text",
    content: "text",
  }, { unique: ["overlay", "repo", "digest"], indexes: [["overlay", "created_at"]] });
  await sql`create virtual table memory_words using fts5(words, tokenize = 'porter unicode61 remove_diacritics 2')`
    .execute(db);
}
