import { randomUUID } from "node:crypto";
import { authorize } from "../../core/permissions.js";
import { refused } from "../../core/problems.js";
import type { Context } from "../../runtime/context.js";
import { decideApproval, readApproval, withdrawApprovals } from "../../store/approvals.js";
import { readEntries } from "../../store/journals.js";
import { type Run, runsOfConversation } from "../../store/runs.js";
import type { Transaction } from "../../store/store.js";
import { within } from "../projects/overlays.js";
import { carryOut } from "./carry-out.js";
import { chooseModel, survey } from "./models.js";
import { optionsFor, type RunFlags } from "./plan.js";
import { askerOf, findRun, requireAtRest, requireOwnAgent, topRunOf } from "./records.js";
import { type Attempt, openRun, saveTask } from "./start.js";

/** A person who resumes the very run that showed them a call approves that call. Nothing else that resumes does. */
async function approveShown(tx: Transaction, { waiting }: Run): Promise<string | undefined> {
  if (waiting?.kind !== "approval" || !waiting.id || authorize(tx.actor, "decide").answer !== "allow") return undefined;
  if ((await readApproval(tx, waiting.id)).state !== "pending") return undefined;
  await decideApproval(tx, waiting.id, "approved");
  return waiting.call_id;
}

export interface ResumeFlags extends RunFlags {
  run_id: number;
  fresh_restart: boolean;
  hitl_approval: boolean;
}

/** Continues a conversation from its latest state. A subagent continues through its parent, whose budget it shares. */
export async function resumeTask(context: Context, flags: ResumeFlags): Promise<Attempt> {
  const named = await topRunOf(context.store, await findRun(context, flags, flags.run_id));
  const { conversation, options: own } = requireOwnAgent(named);
  if (named.phase === "mcp")
    throw refused("not_a_task", `Run ${named.id} is an MCP client's calls.`, "Have the client make its call again.");
  const earlier = (await runsOfConversation(context.store, conversation)).at(-1)?.options ?? own;
  const task = (await readEntries(context.store, conversation)).find(({ kind }) => kind === "task");
  if (!task)
    throw refused(
      "run_pruned",
      `The transcript of run ${named.id} has been pruned.`,
      "Start it again with t3 agent run.",
    );

  const around = await survey(within(context, named.overlay), { ...flags, root: earlier.root });
  const sameModel = flags.provider === earlier.provider ? earlier.model : undefined;
  const { model } = chooseModel(context, around, { ...flags, model: flags.model ?? sameModel });
  const options = optionsFor(context, around, flags, model, earlier);
  let autoApproved: string | undefined;
  const started = await openRun(context, around, options, {
    conversation: flags.fresh_restart ? randomUUID() : conversation,
    title: named.title,
    async prepare(tx, run) {
      await requireAtRest(context, tx, conversation, run);
      if (flags.fresh_restart) {
        await withdrawApprovals(tx, await askerOf(tx, conversation), ["pending", "approved"]);
        await saveTask(tx, run, task);
      } else if (!flags.hitl_approval) autoApproved = await approveShown(tx, named);
    },
  });
  return "waiting" in started ? started : { ...(await carryOut(context, started, flags.hitl_approval)), autoApproved };
}
