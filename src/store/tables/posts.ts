import type { Generated } from "kysely";
import type { TableMaker } from "./maker.js";

export interface PostTables {
  /** t3's claim that some text stands somewhere in the user's name. */
  claims: {
    id: Generated<number>;
    /** The outside write's idempotency key. */
    key: string;
    overlay: string | null;
    ticket_id: number | null;
    /** Chooses how it is read again. */
    kind: string;
    url: string;
    /** What the service calls the post. Null until it has been found there. */
    ref: string | null;
    /** The ref that the service answered the send with, by which a rerun finds a post that has been edited since. */
    receipt: string | null;
    sent: string;
    /** What the service made of it. Later readings are compared with this. */
    seen: string | null;
    /** What somebody has edited it to, so that a second edit is news too. */
    edited_to: string | null;
    state: "pending" | "verified" | "drift";
    drift: "altered" | "edited" | "deleted" | "missing" | null;
    /** A person has seen the drift. */
    dismissed: Generated<number>;
    created_at: number;
    checked_at: number;
  };
}

// prettier-ignore
export async function createPostTables(table: TableMaker): Promise<void> {
  await table("claims", {
    id: "id", key: "text", overlay: "text?", ticket_id: "ticket?", kind: "text", url: "text", ref: "text?",
    state: "text", drift: "text?", dismissed: "integer=0", created_at: "bigint", checked_at: "bigint", sent: "text",
    receipt: "text?", seen: "text?", edited_to: "text?",
  }, { unique: ["key"], indexes: [["state", "created_at"], ["url"]] });
}
