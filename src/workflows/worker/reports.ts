import { type Account, effectiveTokens, startOfCycle, startOfDay } from "../../core/budget.js";
import { hasMerged, ticketName } from "../../core/machines/ticket.js";
import { DAY_MS, localDay } from "../../core/time.js";
import type { Context } from "../../runtime/context.js";
import { readSettings } from "../../runtime/settings.js";
import { totalCost } from "../../store/runs.js";
import { sumRuns, sumRunsByDay, sumRunsByTicket } from "../../store/spending.js";
import { listOffers } from "../maintainer/digest.js";
import { pendingApprovals, pendingQuestions, plansToRead, selectWork } from "../tickets/overview.js";
import { knownIssues } from "./health.js";

// What happened, and what it cost, while nobody was watching.

const MOST_DAYS = 366;

type Runs = Omit<Awaited<ReturnType<typeof sumRuns>>[number], "phase">;

export interface CostLine {
  name: string;
  lane: Account["lane"];
  runs: number;
  cost_usd: number;
  effective_tokens: number;
}

/** One line for each name and lane, dearest first. */
function addUp<Group extends Runs>(groups: readonly Group[], nameOf: (group: Group) => string): CostLine[] {
  const lines = new Map<string, CostLine>();
  for (const group of groups) {
    const [name, lane] = [nameOf(group), group.lane];
    const line = lines.get(`${name} ${lane}`) ?? { name, lane, runs: 0, cost_usd: 0, effective_tokens: 0 };
    line.runs += group.runs;
    line.cost_usd += group.cost_usd;
    line.effective_tokens += effectiveTokens(group);
    lines.set(`${name} ${lane}`, line);
  }
  return [...lines.values()]
    .map((line) => ({ ...line, effective_tokens: Math.round(line.effective_tokens) }))
    .sort((a, b) => b.cost_usd - a.cost_usd);
}

/** The start of each day from that of `since` to today, oldest first, for a year at most. */
export function daysSince(since: number, now: number): number[] {
  const days = [startOfDay(now, null)];
  while (days.length < MOST_DAYS && (days[0] ?? 0) > since) days.unshift(startOfDay(now, null, -days.length));
  return days;
}

/** What agents have used since `from`, or else in this billing cycle. */
export async function reportCost(
  context: Context,
  overlay: string | undefined,
  from: number | undefined,
  top?: number,
) {
  const since = from ?? startOfCycle(context.now(), (await readSettings(context, overlay)).billing_cycle_day);
  const tickets = await sumRunsByTicket(context.store, since, overlay, top);
  const midnights = daysSince(since, context.now());
  const groups = await sumRunsByDay(context.store, since, overlay, midnights);
  return {
    since,
    totals: addUp(groups, () => "total"),
    by_ticket: addUp(tickets, ({ ticket_id }) => (ticket_id ? ticketName(ticket_id) : "no ticket")),
    by_phase: addUp(groups, ({ phase }) => phase),
    by_model: addUp(groups, ({ model }) => model ?? "unknown"),
    by_day: addUp(
      groups.filter(({ day }) => day >= 0),
      ({ day }) => localDay(new Date(midnights[day] ?? 0)),
    ),
  };
}

/** When a person last looked, or a day ago. If this is a person, they have now looked again. */
function lastLook({ store, actor }: Context, overlay: string | undefined): Promise<number> {
  const name = `checking ${overlay ?? ""}`;
  return store.write(async ({ db, now: at }) => {
    const last = await db.selectFrom("markers").select("at").where("name", "=", name).executeTakeFirst();
    const mark = db
      .insertInto("markers")
      .values({ name, at })
      .onConflict((conflict) => conflict.column("name").doUpdateSet({ at }));
    if (actor === "person") await mark.execute();
    return last?.at ?? at - DAY_MS;
  });
}

/** What has moved since `from`, or else since the last look, and all that needs a person now. */
export async function reportMissed(context: Context, overlay: string | undefined, from: number | undefined) {
  const { store } = context;
  const since = from ?? (await lastLook(context, overlay));
  const tickets = await selectWork(store, overlay)
    .select(["id", "title", "state"])
    .where("moved_at", ">=", since)
    .orderBy("id")
    .execute();
  const rows = tickets.map(({ id, title, state }) => ({ ticket: ticketName(id), title, state }));
  const approvals = await pendingApprovals(store, overlay);
  const questions = await pendingQuestions(store, overlay);
  const offers = await listOffers(context, overlay);
  const plans = await plansToRead(store, overlay);
  return {
    since,
    merged: rows.filter(({ state }) => hasMerged(state)),
    moved: rows.filter(({ state }) => !hasMerged(state)),
    needs_you: [
      ...approvals.map(({ id, summary }) => ({ what: summary, next: `t3 approvals show ${id}` })),
      ...questions.map(({ id, question }) => ({ what: question, next: `t3 questions answer ${id}` })),
      ...offers.map(({ ticket, summary }) => ({ what: summary, next: `t3 maintainer show ${ticket}` })),
      ...plans.map(({ id, title }) => ({ what: `A plan for: ${title}`, next: `t3 ticket show ${ticketName(id)}` })),
      ...(await knownIssues(context)).map(({ message, next }) => ({ what: message, next })),
    ],
    cost_usd: totalCost(await sumRuns(store, since, overlay)),
  };
}
