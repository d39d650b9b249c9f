import type { TableMaker } from "./maker.js";

export interface GraphTables {
  /** What a ticket had changed when it was last checked. Git forgets that once a squashed branch has gone. */
  touched_files: { ticket_id: number; repo: string; path: string };
}

export const createGraphTables = (table: TableMaker): Promise<void> =>
  table("touched_files", { ticket_id: "ticket", repo: "text", path: "text" }, { indexes: [["ticket_id"]] });
