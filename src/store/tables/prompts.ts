import type { TableMaker } from "./maker.js";

export interface PromptTables {
  /** One version of a reusable prompt. Saving adds a row, and never changes one. */
  prompts: { name: string; version: number; description: string; template: string; created_at: number };
}

// prettier-ignore
export async function createPromptTables(table: TableMaker): Promise<void> {
  await table("prompts", {
    name: "text", version: "integer", created_at: "bigint", description: "text", template: "text",
  }, { unique: ["name", "version"] });
}
