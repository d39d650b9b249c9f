import type { Undone } from "../../core/ports/agent.js";
import { refused } from "../../core/problems.js";
import { count } from "../../core/text.js";
import type { Context } from "../../runtime/context.js";
import { readEntries } from "../../store/journals.js";
import type { Run } from "../../store/runs.js";
import { requireAtRest, requireOwnAgent, topRunOf } from "./records.js";
import { boundsOf } from "./terms.js";

/** Takes back what the file tools did in all the runs of a conversation, its subagents' included. */
export async function undoRun(context: Context, run: Run): Promise<Undone[]> {
  const { store } = context;
  const { conversation, options } = requireOwnAgent(run);
  await requireAtRest(context, store, (await topRunOf(store, run)).conversation ?? "");
  const entries = await readEntries(store, conversation);
  if (entries.length === 0)
    throw refused(
      "run_pruned",
      `The transcript of run ${run.id}, with its edits, has been pruned.`,
      "Use git to restore the files.",
    );
  const edits = entries.filter((entry) => entry.kind === "edit");
  const undone = (await context.adapters.agent()).undo(boundsOf(context, options), edits);
  const message = `The edits to ${count(undone.filter(({ outcome }) => outcome !== "kept").length, "file")} were undone`;
  await store.write((tx) => tx.log({ kind: "run.undone", run: run.id, message, data: { undone } }));
  return undone;
}
