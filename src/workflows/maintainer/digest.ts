import { isFinished, ticketName, type TicketState } from "../../core/machines/ticket.js";
import { count } from "../../core/text.js";
import type { Context } from "../../runtime/context.js";
import { openTriages, type Triage } from "../../store/triages.js";
import { type Activity, withActivity } from "../tickets/activity.js";

export interface CaseFilter {
  all?: boolean;
  overlay?: string | undefined;
  tickets?: readonly number[];
}

export const caseStatuses = ["working", "stuck", "ready", "accepted", "rejected", "closed"] as const;

/** What a person is offered, in the singular and the plural. */
export const offers = {
  branch: ["checked branch", "checked branches"],
  plan: ["plan", "plans"],
  reply: ["drafted reply", "drafted replies"],
} as const;

type Facts = Pick<Triage, "verdict" | "decision"> & { state: TicketState; activity: Activity };

function statusOf({ verdict, decision, state, activity }: Facts): (typeof caseStatuses)[number] {
  if (decision) return decision;
  if (isFinished(state)) return "closed";
  if (activity.kind === "offered") return verdict ? "ready" : "stuck";
  return activity.stuck || activity.waiting ? "stuck" : "working";
}

/** An easy issue has only its plan if there was no sandbox to build it in. */
function offerOf({ verdict, state }: Facts): keyof typeof offers {
  if (verdict === "declined") return "reply";
  return ["reviewed", "shipped", "in_review"].includes(state) ? "branch" : "plan";
}

/** The maintainer's issues, each with where it stands. */
export async function listCases(context: Context, { all, overlay, tickets }: CaseFilter = {}) {
  const every = context.store.db.selectFrom("triages").innerJoin("tickets", "tickets.id", "ticket_id");
  const rows = await (all || tickets ? every : openTriages(context.store))
    .select(["tickets.id", "state", "hold", "title", "repo", "source", "branch", "options"])
    .select(["triages.issue", "verdict", "decision"])
    .$if(overlay !== undefined, (query) => query.where("overlay", "=", overlay ?? ""))
    .$if(tickets !== undefined, (query) => query.where("tickets.id", "in", [0, ...(tickets ?? [])]))
    .orderBy("tickets.id")
    .execute();
  return (await withActivity(context, rows)).map((row) => {
    const { id, issue, repo, title, source: url, verdict, branch, state, activity } = row;
    const status = statusOf(row);
    const standing = {
      status,
      offer: status === "ready" ? offerOf(row) : null,
      activity: activity.waiting?.message ?? activity.text,
      next: activity.waiting?.next ?? null,
    };
    return { issue, repo, title, url, ticket: ticketName(id), verdict, branch, state, ...standing };
  });
}

export type CaseRow = Awaited<ReturnType<typeof listCases>>[number];

/** The work that waits for a person to accept it. */
export const listOffers = async (context: Context, overlay: string | undefined) =>
  (await listCases(context, { overlay })).flatMap(({ ticket, offer, issue, title }) =>
    offer ? { ticket, summary: `A ${offers[offer][0]} for #${issue}: ${title}` } : [],
  );

/** One sentence for all that waits, in place of a notification for each. Undefined if nothing does. */
export function digestOf(cases: readonly CaseRow[]): string | undefined {
  const ready = Object.entries(offers).flatMap(([kind, [one, many]]) => {
    const number = cases.filter(({ offer }) => offer === kind).length;
    return number > 0 ? count(number, one, many) : [];
  });
  const stuck = cases.filter(({ status }) => status === "stuck").length;
  const parts = [...ready, ...(stuck > 0 ? [`${count(stuck, "issue")} held up`] : [])];
  return parts.length > 0 ? `The maintainer has ${parts.join(", ")}: t3 maintainer list` : undefined;
}
