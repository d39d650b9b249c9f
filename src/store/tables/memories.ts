import { type Generated, type Kysely, sql } from "kysely";
import type { Actor } from "../../core/permissions.js";
import { isPostgres } from "../postgres/dialect.js";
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

const SQLITE_INDEX =
  "create virtual table memory_words using fts5(words, tokenize = 'porter unicode61 remove_diacritics 2')";

/** Postgres's own configuration for English would drop words such as "before" and "down". */
const POSTGRES_INDEX = `
  create text search dictionary stems (template = snowball, language = english);
  create text search configuration stems (copy = simple);
  alter text search configuration stems alter mapping for asciiword with stems;
  create table memory_words (rowid bigint primary key, words tsvector not null);
  create index memory_words_by_words on memory_words using gin (words)`;

// prettier-ignore
export async function createMemoryTables<Schema>(db: Kysely<Schema>): Promise<void> {
  await tableMaker(db)("memories", {
    id: "id", overlay: "text", repo: "text", digest: "text", actor: "text", created_at: "bigint", tags: "text",
    content: "text",
  }, { unique: ["overlay", "repo", "digest"], indexes: [["overlay", "created_at"]] });
  await sql.raw(isPostgres(db) ? POSTGRES_INDEX : SQLITE_INDEX).execute(db);
}
