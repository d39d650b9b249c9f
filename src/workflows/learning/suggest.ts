import { hash } from "node:crypto";
import { type AdoptChore, describeSuggestion, type Suggestion } from "../../core/learning/suggestion.js";
import { authorize } from "../../core/permissions.js";
import type { Waiting } from "../../core/problems.js";
import { requestApproval } from "../../store/approvals.js";
import { saveMemory } from "../../store/memories.js";
import type { Reader, Transaction } from "../../store/store.js";
import { afterApproval, enqueueOnce, latestTask, moveTask } from "../../store/tasks.js";

/** Where a suggestion comes from. */
export interface Origin {
  machine: string;
  overlay: string;
  /** The ticket in whose timeline it shows. */
  ticket: number | null;
  fromStranger: boolean;
  /** It may go ahead with nobody's approval, unless it was drawn from a stranger's text. */
  unasked: boolean;
}

export const awaitDecision = ({ id, summary }: { id: number; summary: string }): Waiting => ({
  kind: "approval",
  id,
  message: summary,
  next: `t3 approvals show ${id}`,
});

const subjectOf = (overlay: string, identity: string) => `suggestion ${hash("sha1", `${overlay}\n${identity}`)}`;

export async function wasSuggested({ db }: Reader, overlay: string, identity: string): Promise<boolean> {
  const asked = db.selectFrom("approvals").select("id").where("subject", "=", subjectOf(overlay, identity));
  return Boolean(await asked.executeTakeFirst());
}

/** An agent reads characters that a person cannot see, so none may be in what a person approves. */
async function asShown(suggestion: Suggestion): Promise<Suggestion> {
  const { withoutInvisibles } = await import("../../core/hidden-text.js");
  return JSON.parse(JSON.stringify(suggestion), (key, value: unknown) =>
    typeof value === "string" && key !== "repo" ? withoutInvisibles(value) : value,
  );
}

/**
 * Every retro, dream and job makes its suggestions here. Gives the number of a new approval. One that has been put to a
 * person before is dropped, whatever they said; `identity` tells which is the same, where its wording may differ.
 */
export async function suggest(
  tx: Transaction,
  { machine, overlay, ticket, fromStranger, unasked }: Origin,
  drafted: Suggestion,
  identity?: string,
): Promise<number | undefined> {
  const suggestion = await asShown(drafted);
  const { summary, detail } = describeSuggestion(suggestion);
  identity ??= `${summary}\n${detail}`;
  if (await wasSuggested(tx, overlay, identity)) return undefined;
  const subject = subjectOf(overlay, identity);
  const queue = async (key: string, approval: number | undefined) => {
    const chore: AdoptChore = { kind: "adopt", overlay, ticket, subject, approval, fromStranger, suggestion };
    await enqueueOnce(tx, { kind: chore.kind, key, chore, machine });
  };

  const verdict = authorize("worker", "adopt", { fromStranger, unasked });
  if (verdict.answer === "allow") {
    if (suggestion.kind === "lesson") await saveMemory(tx, { overlay, repo: suggestion.repo }, suggestion);
    else await queue(subject, undefined);
    return undefined;
  }
  const { id } = await requestApproval(tx, {
    ticket_id: ticket,
    overlay,
    subject,
    action: "adopt",
    target: hash("sha256", JSON.stringify(suggestion)),
    summary,
    detail: `This needs your approval because ${verdict.reason}.\n\n${detail}`,
    commits: [],
  });
  await tx.log({ kind: "remark", ticket, message: `Approval ${id} waits for you: ${summary}` });
  await queue(afterApproval(id), id);
  // Parked from the start, since a task that is due would have t3 health ask for a worker.
  const task = await latestTask(tx, { key: afterApproval(id) });
  if (task) await moveTask(tx, await moveTask(tx, task, "claim"), "park", { waiting: awaitDecision({ id, summary }) });
  return id;
}
