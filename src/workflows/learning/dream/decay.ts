import { isLesson, sourcesOf } from "../../../core/learning/lessons.js";
import { ticketName } from "../../../core/machines/ticket.js";
import { DAY_MS } from "../../../core/time.js";
import type { Context } from "../../../runtime/context.js";
import { readSettings } from "../../../runtime/settings.js";
import type { Memory } from "../../../store/memories.js";
import type { RecentWork } from "./recent-work.js";

/** A project that has been at rest forgets nothing. */
const TICKETS_TO_FADE = 20;

/** The ids of an agent's old lessons which a fair number of later tickets have had no use for. */
export async function findFaded(context: Context, work: RecentWork, memories: readonly Memory[]): Promise<Set<number>> {
  const cutoff = context.now() - (await readSettings(context, work.overlay || undefined)).lesson_decay_days * DAY_MS;
  const recent = work.tickets.filter(({ created_at }) => created_at >= cutoff);
  const recentNames = new Set(recent.map(({ id }) => ticketName(id)));
  const old = memories.filter(
    (memory) =>
      memory.created_at < cutoff &&
      memory.actor !== "person" &&
      isLesson(memory) &&
      !sourcesOf(memory).some((name) => recentNames.has(name)) &&
      recent.filter(({ repo }) => ["", repo].includes(memory.repo)).length >= TICKETS_TO_FADE,
  );
  const faded = new Set(old.map(({ id }) => id));
  for (const task of work.tasks)
    if (faded.size > 0) for (const { id } of await work.ask(context.store, task)) faded.delete(id);
  return faded;
}
