import type { Generated, Selectable } from "kysely";
import type { Json, TableMaker } from "./maker.js";
import type { MemoryTables } from "./memories.js";

/** All that it takes to undo a pass, and to raise no gap twice. */
export interface DreamRecord {
  removed: Selectable<MemoryTables["memories"]>[];
  /** The tags that surviving memories took over. */
  tagged: { repo: string; digest: string; tags: string[] }[];
  gaps: string[];
}

export interface DreamTables {
  dreams: {
    id: Generated<number>;
    overlay: string;
    /** `empty` changed no memory, and so leaves nothing to undo. */
    state: "accepted" | "empty" | "rejected" | "undone";
    at: number;
    data: Json<DreamRecord>;
  };
  /** Both ends are digests, because a deleted memory's id may be given to another. */
  memory_links: { dream_id: number; older: string; newer: string };
}

// prettier-ignore
export async function createDreamTables(table: TableMaker): Promise<void> {
  await table("dreams", { id: "id", overlay: "text", state: "text", at: "bigint", data: "text" }, { indexes: [["overlay"]] });
  await table("memory_links", { dream_id: "integer", older: "text", newer: "text" }, { indexes: [["older"], ["newer"]] });
}
