import { ticketName } from "../../core/machines/ticket.js";
import { BACKLOG_REASON, type Decision, decideIssue, type Load } from "../../core/maintainer.js";
import { type IssueSummary, RateLimited } from "../../core/ports/forge.js";
import { asFailure, hasCode, messageOf, type Problem } from "../../core/problems.js";
import { count } from "../../core/text.js";
import type { Context } from "../../runtime/context.js";
import { readSettings } from "../../runtime/settings.js";
import { cancelTasks } from "../../store/tasks.js";
import { moveTicket } from "../../store/tickets.js";
import {
  forgetSighting,
  listMaintained,
  listSightings,
  openTriages,
  readLoad,
  saveMaintained,
  saveSighting,
  type Sighting,
} from "../../store/triages.js";
import { titleOf } from "../tickets/intake.js";
import { issueKey } from "../tickets/reference.js";
import { type Enrolled, isSwitchedOn, type Maintained, openMaintained, readConfig } from "./repos.js";

export interface PollOptions {
  dryRun?: boolean;
  /** Take old issues too, this once. */
  backlog?: boolean;
}

export interface Seen {
  repo: string;
  issue: number;
  title: string;
  decision: Exclude<Decision["code"], "has_ticket"> | "unfit";
  reason: string;
  ticket: string | null;
}

const JITTER = 0.2;

async function keysWithTickets({ store }: Context, page: string): Promise<Set<string>> {
  const rows = await store.db
    .selectFrom("tickets")
    .select("key")
    .where("key", ">", `${page}#`)
    .where("key", "<", `${page}$`)
    .execute();
  return new Set(rows.map(({ key }) => key));
}

/** A ticket whose issue has been closed would otherwise hold its place for ever. One with a pull request is left to that. */
async function dropClosed(context: Context, { page, forge }: Maintained, open: readonly IssueSummary[]): Promise<void> {
  const rows = await openTriages(context.store)
    .select(["ticket_id", "triages.issue"])
    .where("page", "=", page)
    .where("tickets.state", "not in", ["shipped", "in_review", "merged", "retrospected"])
    .execute();
  for (const { ticket_id, issue } of rows.filter((row) => !open.some(({ number }) => number === row.issue))) {
    const isOpen = await forge.readIssue(issue).then(
      (found) => found.open,
      (error: unknown) => (hasCode(error, "forge_not_found") ? false : Promise.reject(error)),
    );
    if (!isOpen)
      await context.store.write((tx) =>
        cancelTasks(tx, ticket_id).then(() => moveTicket(tx, ticket_id, "ignore", "Its issue was closed")),
      );
  }
}

const sightingOf = (page: string, { number, title }: IssueSummary) => ({
  key: issueKey({ page, number }),
  page,
  issue: number,
  title: titleOf(title),
});

const backlogOf = (page: string, open: readonly IssueSummary[], at: number): Sighting[] =>
  open.map((issue) => ({
    ...sightingOf(page, issue),
    labels_at_start: issue.labels,
    code: "backlog",
    reason: BACKLOG_REASON,
    at,
  }));

/** Notes which issues were open when the maintainer started on a repository, once. They are its backlog. */
export function markStart(
  context: Context,
  { page, repo, project }: Maintained,
  open: readonly IssueSummary[],
): Promise<void> {
  return context.store.write(async (tx) => {
    if ((await listMaintained(tx)).some((row) => row.page === page)) return;
    for (const sighting of backlogOf(page, open, tx.now)) await saveSighting(tx, sighting);
    await saveMaintained(tx, { path: repo.config.path, overlay: project.overlay.id, page });
    await tx.log({
      kind: "maintainer.started",
      message: `The maintainer has started on ${page}, with a backlog of ${count(open.length, "issue")}`,
    });
  });
}

/** Only what is news goes on the ledger. */
async function recordSightings(
  { store }: Context,
  earlier: ReadonlyMap<string, Sighting>,
  current: Omit<Sighting, "at">[],
): Promise<void> {
  const stillOpen = new Set(current.map(({ key }) => key));
  const gone = [...earlier.keys()].filter((key) => !stillOpen.has(key));
  const news = current.filter(({ key, reason }) => earlier.get(key)?.reason !== reason);
  if (gone.length + news.length === 0) return;
  await store.write(async (tx) => {
    for (const key of gone) await forgetSighting(tx, key);
    for (const sighting of news) {
      const { key, reason, code } = sighting;
      await saveSighting(tx, { ...sighting, at: tx.now });
      await tx.log({ kind: "maintainer.skipped", message: `Passed over ${key}: ${reason}`, data: { key, code } });
    }
  });
}

/** Looks at every open issue, oldest first. There is no cursor: the list costs nothing while it is unchanged. */
async function pollIssues(
  context: Context,
  maintained: Maintained,
  { dryRun, backlog }: PollOptions,
  rehearsed: Load,
): Promise<Seen[]> {
  const { store } = context;
  const { page, forge, repo } = maintained;
  const config = { ...maintained.config, backlog: backlog || maintained.config.backlog };
  const open = (await forge.listIssues()).sort((a, b) => a.number - b.number);
  const hasStarted = (await listMaintained(store)).some((row) => row.page === page);
  if (!dryRun) await (hasStarted ? dropClosed : markStart)(context, maintained, open);
  const sightings = hasStarted || !dryRun ? await listSightings(store, page) : backlogOf(page, open, 0);
  const earlier = new Map(sightings.map((sighting) => [sighting.key, sighting]));
  const taken = await keysWithTickets(context, page);

  const seen: Seen[] = [];
  const passedOver: Omit<Sighting, "at">[] = [];
  const load = dryRun ? rehearsed : await readLoad(store, context.now());
  for (const issue of open) {
    const sighting = sightingOf(page, issue);
    const labels_at_start = earlier.get(sighting.key)?.labels_at_start ?? null;
    const decision = decideIssue(
      { ...issue, hasTicket: taken.has(sighting.key), labelsAtStart: labels_at_start ?? undefined },
      config,
      load,
    );
    if (decision.code === "has_ticket") continue;
    const outcome =
      "reason" in decision
        ? decision
        : dryRun
          ? { code: "take" as const, reason: "" }
          : await tryTaking(context, maintained, issue, open);
    const ticket = "ticket" in outcome && outcome.ticket ? ticketName(outcome.ticket) : null;
    seen.push({
      repo: repo.name,
      issue: issue.number,
      title: sighting.title,
      decision: outcome.code,
      reason: outcome.reason,
      ticket,
    });
    if (outcome.code === "take") Object.assign(load, { open: load.open + 1, takenThisHour: load.takenThisHour + 1 });
    else passedOver.push({ ...sighting, labels_at_start, code: outcome.code, reason: outcome.reason });
  }
  if (!dryRun) await recordSightings(context, earlier, passedOver);
  return seen;
}

/** An issue that cannot be taken, such as a stranger's when the agent has no sandbox, does not hold up the rest. */
async function tryTaking(
  context: Context,
  maintained: Maintained,
  { number }: IssueSummary,
  open: readonly IssueSummary[],
) {
  try {
    const taken = await (await import("./take.js")).takeIssue(context, maintained, number, open, { capped: true });
    return typeof taken === "number"
      ? { code: "take" as const, reason: "", ticket: taken }
      : { code: "capped" as const, reason: taken };
  } catch (error) {
    if (["needs_sandbox", "issue_closed", "forge_not_found"].some((code) => hasCode(error, code)))
      return { code: "unfit" as const, reason: messageOf(error).replace(/\.$/, "") };
    throw error;
  }
}

/** Polls each repository that is switched on. One that fails is off until its next poll, and says why. */
export async function pollRepos(
  context: Context,
  repos: readonly Enrolled[],
  options: PollOptions = {},
): Promise<{ seen: Seen[]; problems: Problem[] }> {
  const seen: Seen[] = [];
  const problems: Problem[] = [];
  const rehearsed = await readLoad(context.store, context.now());
  for (const enrolled of repos) {
    const { path, overlay } = enrolled;
    if (!(await isSwitchedOn(context, overlay.id))) continue;
    const { maintainer_poll_ms } = await readSettings(context, overlay.id);
    // The jitter also spreads out repositories that started together.
    let due_at = context.now() + Math.round(maintainer_poll_ms * (1 + JITTER * (Math.random() - 0.5)));
    let problem: string | null = null;
    try {
      const config = readConfig(path);
      if (config.enabled)
        seen.push(...(await pollIssues(context, await openMaintained(context, enrolled, config), options, rehearsed)));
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
  return { seen, problems };
}
