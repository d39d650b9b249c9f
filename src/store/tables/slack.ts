import type { Generated } from "kysely";
import type { TableMaker } from "./maker.js";

export interface SlackTables {
  /** What `t3 slack setup` found. It holds no token. */
  slack_accounts: {
    /** The overlay that names its tokens, or empty for those in the environment. */
    scope: string;
    team: string;
    workspace: string;
    /** The one member whose word counts. */
    member: string;
    dm: string;
    has_user_token: number;
    /** The last message of the DM that has been acted on, and the last event of the ledger. */
    last_ts: string;
    last_event: number;
    digest_at: number;
    /** Why the answerer's breaker has tripped. */
    tripped: string | null;
    /** Mentions from before the setup, or before the breaker's last reset, are not answered or counted. */
    answers_since: number;
  };

  /** What t3 has said in a DM. The row is written first, and gets its `ts` once the message is there. */
  slack_messages: {
    id: Generated<number>;
    dm: string;
    key: string;
    ts: string | null;
    /** What it asks the user to answer or decide. */
    question_id: number | null;
    approval_id: number | null;
    /** Its thread as it was when last read, and the user's last reply that has been acted on. */
    replies: string | null;
    last_reply: string | null;
    reminders: Generated<number>;
    created_at: number;
  };
}

// prettier-ignore
export async function createSlackTables(table: TableMaker): Promise<void> {
  await table("slack_accounts", {
    scope: "text", team: "text", workspace: "text", member: "text", dm: "text", has_user_token: "integer",
    last_ts: "text", last_event: "integer", digest_at: "bigint", tripped: "text?", answers_since: "bigint",
  }, { unique: ["scope"] });
  await table("slack_messages", {
    id: "id", dm: "text", key: "text", ts: "text?", question_id: "integer?", approval_id: "integer?",
    replies: "text?", last_reply: "text?", reminders: "integer=0", created_at: "bigint",
  }, { unique: ["dm", "key"], indexes: [["created_at"], ["question_id"], ["approval_id"]] });
}
