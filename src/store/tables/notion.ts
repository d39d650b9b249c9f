import type { Generated } from "kysely";
import type { Json, TableMaker } from "./maker.js";

export interface NotionTables {
  /** What a Notion write found when it began. It may take many requests, and resumes from this after a crash. */
  notion_plans: {
    id: Generated<number>;
    /** Its claim's. */
    key: string;
    /** The section or property that it overwrites. Null if it only adds. */
    slot: string | null;
    /** A hash of the words that were asked for. */
    asked: string;
    /** With the words, these two make its key. */
    description: string;
    occasion: string;
    /** The id of each block or property that was there, with a hash of what it said. */
    found: Json<Record<string, string>>;
  };
}

export const notionJsonColumns = ["found"];

// prettier-ignore
export async function createNotionTables(table: TableMaker): Promise<void> {
  await table("notion_plans", {
    id: "id", key: "text", slot: "text?", asked: "text", description: "text", occasion: "text", found: "text",
  }, { unique: ["key"], indexes: [["slot"]] });
}
