import type { Objection, triageVerdicts } from "../../core/maintainer.js";
import type { Json, TableMaker } from "./maker.js";

export interface MaintainerTables {
  /** A checkout that has had the maintainer. `page` is the repository whose issues it works. */
  maintained: {
    path: string;
    overlay: string;
    page: string | null;
    polled_at: number | null;
    due_at: number;
    problem: string | null;
  };

  /** An open issue with no ticket, and why. `key` is the one that its ticket would have. */
  sightings: {
    key: string;
    page: string;
    issue: number;
    title: string;
    labels_at_start: Json<string[] | null>;
    /** One of the backlog that is closed keeps its row, so that reopening it does not make it new. */
    code: Objection["code"] | "closed";
    reason: string;
    at: number;
  };

  triages: {
    ticket_id: number;
    page: string;
    issue: number;
    duplicates: Json<number[]>;
    verdict: (typeof triageVerdicts)[number] | null;
    rationale: string | null;
    missing: Json<string[]>;
    reply: string | null;
    /** A person's. Null while the issue counts as open. */
    decision: "accepted" | "rejected" | null;
    taken_at: number;
    decided_at: number | null;
  };
}

export const maintainerJsonColumns = ["labels_at_start", "duplicates", "missing"];

// prettier-ignore
export async function createMaintainerTables(table: TableMaker): Promise<void> {
  await table("maintained", {
    path: "text", overlay: "text", page: "text?", polled_at: "bigint?", due_at: "bigint", problem: "text?",
  }, { unique: ["path"] });
  await table("sightings", {
    key: "text", page: "text", issue: "bigint", title: "text", labels_at_start: "text?", code: "text", reason: "text",
    at: "bigint",
  }, { unique: ["key"], indexes: [["page"]] });
  await table("triages", {
    ticket_id: "ticket", page: "text", issue: "bigint", duplicates: "text", verdict: "text?", decision: "text?",
    taken_at: "bigint", decided_at: "bigint?", missing: "text", rationale: "text?", reply: "text?",
  }, { unique: ["ticket_id"], indexes: [["decision"], ["taken_at"]] });
}
