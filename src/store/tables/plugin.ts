import type { Generated } from "kysely";
import type { TableMaker } from "./maker.js";

export interface PluginTables {
  /** A command that must pass in `dir` before a conversation that works there may call itself done. */
  goals: { name: string; dir: string; command: string; created_at: number };

  /** What one conversation leaves for another, or for itself. */
  handovers: {
    id: Generated<number>;
    kind: "handover" | "compaction" | "stranded";
    /** The overlay's id or, outside any, a folder. Nothing passes from one place to another unasked. */
    place: string;
    author: string | null;
    /** Null if it is for the next conversation in the place. */
    addressee: string | null;
    brief: string;
    created_at: number;
    taken_at: number | null;
  };
}

// prettier-ignore
export async function createPluginTables(table: TableMaker): Promise<void> {
  await table("goals", { name: "text", dir: "text", command: "text", created_at: "bigint" }, { unique: ["name"] });
  await table("handovers", {
    id: "id", kind: "text", place: "text", author: "text?", addressee: "text?", created_at: "bigint",
    taken_at: "bigint?", brief: "text",
  }, { indexes: [["taken_at"]] });
}
