import { hash } from "node:crypto";
import { allows } from "../../core/machines/machine.js";
import { ticketMachine, ticketName } from "../../core/machines/ticket.js";
import { capObjection, type Load, nextPollAt, type Objection, objectionTo } from "../../core/maintainer.js";
import type { IssueSummary } from "../../core/ports/forge.js";
import { RateLimited } from "../../core/ports/rate-limits.js";
import { asFailure, hasCode, ifCode, messageOf, type Problem } from "../../core/problems.js";
import type { Context } from "../../runtime/context.js";
import { readSettings } from "../../runtime/settings.js";
import { cancelTasks } from "../../store/tasks.js";
import { moveTicket, readTicket } from "../../store/tickets.js";
import { openTriages, saveMaintained } from "../../store/triages.js";
import { currentLoad, type Enrolled, type Maintained, openMaintained, readConfig } from "./repos.js";
import { identify, markStart, readSightings, recordSightings, type Seeing, withoutTickets } from "./sightings.js";

export interface PollOptions {
  dryRun?: boolean;
  /** Take old issues too, as far as the caps allow this once. */
  backlog?: boolean;
}

/** What a poll made of an issue that had no ticket. */
export interface Seen {
  repo: string;
  issue: number;
  title: string;
  decision: "take" | Objection["code"];
  reason: string;
  ticket: string | null;
}

/** A ticket whose issue has been closed would otherwise hold its place for ever. One with a pull request is left to that. */
async function dropClosed({ store }: Context, { page, forge }: Maintained, open: readonly IssueSummary[]) {
  const rows = await openTriages(store)
    .select(["ticket_id", "triages.issue"])
    .where("page", "=", page)
    .where("tickets.state", "not in", ["shipped", "in_review", "merged", "retrospected"])
    .execute();
  for (const { ticket_id, issue } of rows.filter((row) => !open.some(({ number }) => number === row.issue))) {
    const isOpen = await forge.readIssue(issue).then((found) => found.open, ifCode("forge_not_found", false));
    if (isOpen) continue;
    await store.write(async (tx) => {
      if (!allows(ticketMachine, (await readTicket(tx, ticket_id)).state, "ignore")) return;
      await cancelTasks(tx, ticket_id);
      await moveTicket(tx, ticket_id, "ignore", "Its issue was closed");
    });
  }
}

/** The open issues that have no ticket, oldest first, except that the backlog never keeps a new one waiting. */
async function listCandidates(context: Context, page: string, open: readonly IssueSummary[]) {
  const sightings = await readSightings(context.store, page, open);
  const labelsAtStart = new Map(sightings.map(({ issue, labels_at_start }) => [issue, labels_at_start]));
  return (await withoutTickets(context.store, page, open))
    .map((issue) => ({
      ...issue,
      place: identify(page, issue),
      labelsAtStart: labelsAtStart.get(issue.number) ?? null,
    }))
    .sort((a, b) => Number(Boolean(a.labelsAtStart)) - Number(Boolean(b.labelsAtStart)) || a.number - b.number);
}

/** Looks at every open issue. There is no cursor: the list costs nothing while it is unchanged. */
async function pollIssues(
  context: Context,
  maintained: Maintained,
  { dryRun, backlog }: PollOptions,
  rehearsed: Load,
): Promise<Seen[]> {
  const { page, forge, repo, config } = maintained;
  const open = await forge.listIssues();
  if (!dryRun) {
    await markStart(context, maintained, open);
    await dropClosed(context, maintained, open);
  }
  async function take(number: number) {
    const { rehearseTaking, takeWithinCaps } = await import("./take.js");
    return (dryRun ? rehearseTaking : takeWithinCaps)(context, { maintained, number, open });
  }

  const seen: Seen[] = [];
  const passedOver: Seeing[] = [];
  const load = dryRun ? rehearsed : await currentLoad(context);
  for (const issue of await listCandidates(context, page, open)) {
    const rules = backlog && !capObjection(load, config) ? { ...config, backlog } : config;
    const outcome = objectionTo(issue, rules, load) ?? (await take(issue.number));
    const row = { repo: repo.name, issue: issue.number, title: issue.place.title };
    if (outcome === null || typeof outcome === "number") {
      seen.push({ ...row, decision: "take", reason: "", ticket: outcome ? ticketName(outcome) : null });
      load.open++;
      load.takenThisHour++;
    } else {
      seen.push({ ...row, decision: outcome.code, reason: outcome.reason, ticket: null });
      passedOver.push({ ...issue.place, ...outcome, labels_at_start: issue.labelsAtStart });
    }
  }
  if (!dryRun) await recordSightings(context, page, passedOver);
  return seen;
}

const phaseOf = (path: string) => hash("sha1", path, "buffer").readUInt16BE() / 2 ** 16;

/** Polls each repository whose file allows it. One that fails is off until its next poll, and says why. */
export async function pollRepos(
  context: Context,
  repos: readonly Enrolled[],
  options: PollOptions = {},
): Promise<{ seen: Seen[]; problems: Problem[] }> {
  const seen: Seen[][] = [];
  const problems: Problem[] = [];
  const rehearsed = await currentLoad(context);
  for (const enrolled of repos) {
    const { path, overlay } = enrolled;
    const { maintainer_poll_ms } = await readSettings(context, overlay.id);
    let due_at = nextPollAt(context.now(), maintainer_poll_ms, phaseOf(path), Math.random());
    let problem: string | null = null;
    try {
      const config = readConfig(path);
      if (config.enabled)
        seen.push(await pollIssues(context, await openMaintained(context, enrolled, config), options, rehearsed));
    } catch (error) {
      if (context.signal.aborted || hasCode(error, "task_lost")) throw error;
      if (error instanceof RateLimited) due_at = Math.max(due_at, error.resetsAt);
      problems.push(...asFailure(error).problems);
      problem = messageOf(error);
    }
    if (!options.dryRun)
      await context.store.write((tx) =>
        saveMaintained(tx, { path, overlay: overlay.id, polled_at: tx.now, due_at, problem }),
      );
  }
  return { seen: seen.flat(), problems };
}
