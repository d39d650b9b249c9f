import { type ColumnType, type CreateTableBuilder, type Kysely, sql } from "kysely";
import { isPostgres } from "../postgres/dialect.js";

/** Written as JSON text and read back parsed. Its column must be listed in `jsonColumns`. */
export type Json<T> = ColumnType<
  T,
  null extends T ? string | null | undefined : string,
  null extends T ? string | null : string
>;

type Kind = "text" | "integer" | "bigint" | "double precision";

/** A type alone is required; `?` allows null; `=0` gives a default. */
type Column = "id" | "ticket" | "ticket?" | Kind | `${Kind}?` | `${Kind}=0`;

/** These behave as SQLite's do: text sorts by its bytes, any id can be asked for, and a time may have a fraction. */
const postgresTypes = new Map([
  ["text", 'text collate "C"'],
  ["integer", "bigint"],
  ["bigint", "double precision"],
]);

/** Writes take turns, so Postgres too can number rows with no gaps, and has no sequence that a restore must set. */
export const createNextId = <Schema>(db: Kysely<Schema>) =>
  sql`
  create function next_id(name text) returns bigint language plpgsql as $$
  declare found_id bigint;
  begin
    execute format('select coalesce(max(id), 0) + 1 from %I', name) into found_id;
    return found_id;
  end $$`.execute(db);

export function tableMaker<Schema>(db: Kysely<Schema>) {
  type Indexes = { unique?: string[]; indexes?: string[][] };
  const typeOf = (type: string) => sql.raw((isPostgres(db) && postgresTypes.get(type)) || type);

  return async (name: string, columns: Record<string, Column>, { unique, indexes = [] }: Indexes = {}) => {
    function addColumn(table: CreateTableBuilder<string, string>, [columnName, column]: [string, Column]) {
      const type = column.replace(/\?$|=0$/, "");
      return table.addColumn(columnName, typeOf(type === "id" || type === "ticket" ? "integer" : type), (it) => {
        if (type === "id")
          return isPostgres(db) ? it.primaryKey().defaultTo(sql`next_id(${sql.lit(name)})`) : it.primaryKey();
        if (type === "ticket") it = it.references("tickets.id");
        if (column.endsWith("=0")) it = it.defaultTo(0);
        return column.endsWith("?") ? it : it.notNull();
      });
    }
    await Object.entries(columns).reduce(addColumn, db.schema.createTable(name)).execute();
    const index = (on: string[]) =>
      db.schema
        .createIndex(`${name}_by_${on.join("_")}`)
        .on(name)
        .columns(on);
    if (unique) await index(unique).unique().execute();
    for (const on of indexes) await index(on).execute();
  };
}

export type TableMaker = ReturnType<typeof tableMaker>;
