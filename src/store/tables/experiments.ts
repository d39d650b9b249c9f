import type { Generated } from "kysely";
import type { ProposalState } from "../../core/machines/proposal.js";
import type { Change, Origin } from "../../core/proposals.js";
import type { Recording, SavedTicket } from "../../core/scenarios.js";
import type { Json, TableMaker } from "./maker.js";

export interface ExperimentTables {
  /** A change to how t3 works: a person's directive, or an experiment of its own. */
  proposals: {
    id: Generated<number>;
    origin: Origin;
    /** Exactly as it was given. */
    wording: string;
    /** The overlay that it is for, or empty for all of them. */
    scope: string;
    /** The overlay whose repositories it may change. Null if it was captured outside any. */
    overlay: string | null;
    state: ProposalState;
    change: Json<Change | null>;
    /** The setting's row before the change. Null if there was none. */
    replaced: Json<{ value: unknown } | null>;
    /** Why it is in its state. */
    reason: string;
    approval_id: number | null;
    ticket_id: number | null;
    created_at: number;
    applied_at: number | null;
  };

  /** The user's own scenarios. One without a definition is only a candidate. */
  scenarios: {
    overlay: string;
    name: string;
    summary: string;
    ticket_id: number | null;
    definition: Json<SavedTicket | null>;
    created_at: number;
  };

  /** Each runner's last live run of a scenario, if it passed. */
  recordings: {
    overlay: string;
    scenario: string;
    runner: string;
    scenario_hash: string;
    prompt_hash: string;
    recording: Json<Recording>;
  };
}

export const experimentJsonColumns = ["change", "replaced", "definition", "recording"];

// prettier-ignore
export async function createExperimentTables(table: TableMaker): Promise<void> {
  await table("proposals", {
    id: "id", origin: "text", scope: "text", overlay: "text?", state: "text",
    approval_id: "integer?", ticket_id: "ticket?", created_at: "bigint", applied_at: "bigint?", reason: "text",
    change: "text?", replaced: "text?", wording: "text",
  });
  await table("scenarios", {
    overlay: "text", name: "text", summary: "text", ticket_id: "ticket?", created_at: "bigint", definition: "text?",
  }, { unique: ["overlay", "name"] });
  await table("recordings", {
    overlay: "text", scenario: "text", runner: "text", scenario_hash: "text", prompt_hash: "text",
    recording: "text",
  }, { unique: ["overlay", "scenario", "runner"] });
}
