import type { ScheduledJob } from "../../../core/learning/jobs.js";
import type { Context } from "../../../runtime/context.js";
import type { Settings } from "../../../runtime/settings.js";
import { withGlobalLock } from "../../../store/locks.js";
import { askQuestion, runKey } from "../../../store/questions.js";
import { addTicket, sourceOfJob, updateTicket } from "../../../store/tickets.js";
import { chooseRunner } from "../../deliver/runners.js";
import { enqueueNextStep } from "../../deliver/steps.js";
import type { Repo } from "../../projects/project.js";
import { readFor } from "./reading.js";
import { slotOf, standingOf } from "./schedule.js";

/** Queues a run of the job as a ticket, or gives the one that is under way. Undefined if there is nothing to read. */
export function startJob(context: Context, settings: Settings, job: ScheduledJob, repo: Repo) {
  const slot = slotOf(job, repo);
  return withGlobalLock(context, slot, async (): Promise<number | undefined> => {
    const { unfinished } = await standingOf(context, job, repo);
    if (unfinished) return unfinished;
    const { body, fromStranger, remarks } = await readFor(context, settings, job, repo);
    const text = {
      body,
      fromStranger,
      author: fromStranger ? `The author of what ${job.name} reads` : null,
      comments: [],
    };
    if (body) await chooseRunner(context, settings, { text, options: {} }, "job");

    return context.store.write(async (tx) => {
      await tx.db.deleteFrom("markers").where("name", "=", slot).execute();
      await tx.db.insertInto("markers").values({ name: slot, at: tx.now }).execute();
      if (!body) return undefined;
      const { id } = await addTicket(tx, {
        key: `${slot} ${tx.now}`,
        overlay: repo.overlay.id,
        repo: repo.name,
        issue: null,
        source: sourceOfJob(job),
        title: `The ${job.name} job, on ${repo.name}`,
        text,
      });
      await updateTicket(tx, id, { options: { job: job.name } });
      for (const message of remarks) await tx.log({ kind: "remark", ticket: id, message });
      // Asked as if by a run before the first, so that the agent waits for the answer and is then given it.
      if (job.question) await askQuestion(tx, id, runKey(0), job.question);
      await enqueueNextStep(tx, id, context.machine);
      return id;
    });
  });
}
