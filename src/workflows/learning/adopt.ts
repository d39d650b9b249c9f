import type { AdoptChore } from "../../core/learning/suggestion.js";
import { ifCode } from "../../core/problems.js";
import type { Context } from "../../runtime/context.js";
import type { Parked } from "../../runtime/scheduler.js";
import { readApproval, spendApproval } from "../../store/approvals.js";
import { withGlobalLock } from "../../store/locks.js";
import { saveMemory } from "../../store/memories.js";
import { afterApproval, latestTask, moveTask } from "../../store/tasks.js";
import { readTicket } from "../../store/tickets.js";
import { overlayById, within } from "../projects/overlays.js";
import { changeIssue, fileTicket } from "./issues.js";
import { changeSkill } from "./retro/skills.js";
import { awaitDecision } from "./suggest.js";

/** Gives a line for the timeline. */
async function carryOut(context: Context, chore: AdoptChore): Promise<string | Parked> {
  const { overlay, suggestion } = chore;
  switch (suggestion.kind) {
    case "lesson": {
      const { memory } = await context.store.write((tx) =>
        saveMemory(tx, { overlay, repo: suggestion.repo }, suggestion),
      );
      return `Saved as memory ${memory.id}`;
    }
    case "skill":
      return changeSkill(context, await overlayById(context, overlay), suggestion);
    case "ticket":
      return fileTicket(context, chore, suggestion);
    case "issue":
      return changeIssue(context, chore, suggestion);
  }
}

/** Carries out a suggestion once it has its approval. A second time does nothing. */
export async function adopt(caller: Context, queued: AdoptChore): Promise<Parked | undefined> {
  // Its repository may have been given an overlay while it waited.
  const { overlay } = queued.ticket ? await readTicket(caller.store, queued.ticket) : queued;
  const chore = { ...queued, overlay };
  const context: Context = { ...within(caller, chore.overlay), actor: "worker" };
  return withGlobalLock(context, chore.subject, async () => {
    const approval = chore.approval ? await readApproval(context.store, chore.approval) : undefined;
    if (approval?.state === "pending") return { waiting: awaitDecision(approval) };
    if (approval && approval.state !== "approved") return undefined;
    const outcome = await carryOut(context, chore).catch(ifCode("approval_denied", undefined));
    if (typeof outcome !== "string") return outcome;
    await context.store.write(async (tx) => {
      if (approval) await spendApproval(tx, approval.id);
      await tx.log({ kind: "remark", ticket: chore.ticket, message: outcome });
    });
    return undefined;
  });
}

/** Does at once what the worker would do next, so that a person's decision takes effect without one. */
export async function settleSuggestion(context: Context, approval: number): Promise<void> {
  const key = afterApproval(approval);
  const chore = (await latestTask(context.store, { key }))?.chore;
  if (chore?.kind !== "adopt") return;
  await adopt(context, chore);
  await context.store.write(async (tx) => {
    const task = await latestTask(tx, { key });
    if (task?.state === "pending" || task?.state === "failed") await moveTask(tx, task, "cancel");
  });
}
