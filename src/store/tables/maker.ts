import { type ColumnType, type CreateTableBuilder, type SchemaModule, sql } from "kysely";

/** Written as JSON text and read back parsed. Its column must be listed in `jsonColumns`. */
export type Json<T> = ColumnType<
  T,
  null extends T ? string | null | undefined : string,
  null extends T ? string | null : string
>;

type Kind = "text" | "integer" | "bigint" | "double precision";

/** A type alone is required; `?` allows null; `=0` gives a default. */
type Column = "id" | "ticket" | "ticket?" | Kind | `${Kind}?` | `${Kind}=0`;

function addColumn(table: CreateTableBuilder<string, string>, [name, column]: [string, Column]) {
  if (column === "id") return table.addColumn(name, "integer", (it) => it.primaryKey());
  const type = column.replace(/\?$|=0$/, "");
  return table.addColumn(name, sql.raw(type === "ticket" ? "integer" : type), (it) => {
    if (type === "ticket") it = it.references("tickets.id");
    if (column.endsWith("=0")) it = it.defaultTo(0);
    return column.endsWith("?") ? it : it.notNull();
  });
}

export function tableMaker(db: { schema: SchemaModule }) {
  type Indexes = { unique?: string[]; indexes?: string[][] };
  return async (name: string, columns: Record<string, Column>, { unique, indexes = [] }: Indexes = {}) => {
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
