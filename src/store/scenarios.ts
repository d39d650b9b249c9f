import { hash } from "node:crypto";
import type { Transaction } from "./store.js";

export interface EvalCandidate {
  overlay: string;
  /** The gap that a scenario should cover. */
  summary: string;
  /** A ticket that showed it, which t3 eval save can turn into the scenario. */
  ticket_id: number | null;
}

/** Notes a gap for t3 eval coverage to list. False if the overlay has one with this summary already. */
export async function recordEvalCandidate(tx: Transaction, candidate: EvalCandidate): Promise<boolean> {
  const name = `candidate-${hash("sha1", candidate.summary).slice(0, 12)}`;
  const added = await tx.db
    .insertInto("scenarios")
    .values({ ...candidate, name, created_at: tx.now })
    .onConflict((conflict) => conflict.doNothing())
    .returning("name")
    .executeTakeFirst();
  if (added) await tx.log({ kind: "eval.candidate", message: `An eval candidate: ${candidate.summary}` });
  return Boolean(added);
}
