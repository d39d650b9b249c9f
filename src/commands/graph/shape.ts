import * as z from "zod";
import { count, oneLine } from "../../core/text.js";
import type { Layout } from "../../runtime/command.js";

export const databaseInput = z.string().min(1).optional().describe("A graph of your own, in a file; made if missing");

export const answerShape = z.object({
  columns: z.array(z.string()),
  rows: z.array(z.record(z.string(), z.unknown())),
  changes: z.int(),
});

const cell = (value: unknown) => (typeof value === "string" ? oneLine(value) : JSON.stringify(value));

export function renderAnswer({ columns, rows, changes }: z.output<typeof answerShape>, { table }: Layout): string {
  if (rows.length === 0) return changes > 0 ? `Made ${count(changes, "change")}.` : "No rows.";
  return table(
    rows.map((row) => columns.map((column) => cell(row[column] ?? null))),
    columns,
  );
}
