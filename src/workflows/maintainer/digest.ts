import { ticketName } from "../../core/machines/ticket.js";
import { count } from "../../core/text.js";
import type { Context } from "../../runtime/context.js";
import { openTriages } from "../../store/triages.js";
import { AWAITS_ACCEPTANCE, withActivity } from "../tickets/overview.js";

export interface CaseFilter {
  all?: boolean;
  overlay?: string | undefined;
  tickets?: readonly number[];
}

/** The maintainer's issues, each with where it stands. */
export async function listCases(context: Context, { all, overlay, tickets }: CaseFilter = {}) {
  const every = context.store.db.selectFrom("triages").innerJoin("tickets", "tickets.id", "ticket_id");
  const rows = await (all || tickets ? every : openTriages(context.store))
    .select([
      "tickets.id",
      "state",
      "hold",
      "title",
      "repo",
      "source",
      "branch",
      "options",
      "triages.issue",
      "verdict",
      "decision",
    ])
    .$if(overlay !== undefined, (query) => query.where("overlay", "=", overlay ?? ""))
    .$if(tickets !== undefined, (query) => query.where("tickets.id", "in", [0, ...(tickets ?? [])]))
    .orderBy("tickets.id")
    .execute();
  return (await withActivity(context, rows)).map(
    ({ id, issue, repo, title, source, verdict, branch, state, decision, activity }) => {
      const status =
        decision ??
        (state === "ignored"
          ? "closed"
          : activity.text === AWAITS_ACCEPTANCE
            ? "ready"
            : activity.stuck || activity.waiting
              ? "stuck"
              : "working");
      return {
        issue,
        repo,
        title,
        url: source,
        ticket: ticketName(id),
        verdict,
        branch,
        state,
        status,
        activity: activity.text,
      };
    },
  );
}

export type CaseRow = Awaited<ReturnType<typeof listCases>>[number];

const results = {
  easy: ["checked branch", "checked branches"],
  complex: ["plan", "plans"],
  declined: ["drafted reply", "drafted replies"],
};

/** One sentence for all that waits, in place of a notification for each. Undefined if nothing does. */
export function digestOf(cases: readonly CaseRow[]): string | undefined {
  const ready = Object.entries(results).flatMap(([verdict, [one, many]]) => {
    const number = cases.filter((row) => row.status === "ready" && row.verdict === verdict).length;
    return number > 0 ? `${number} ${number === 1 ? one : many}` : [];
  });
  const stuck = cases.filter(({ status }) => status === "stuck").length;
  const parts = [...ready, ...(stuck > 0 ? [`${count(stuck, "issue")} held up`] : [])];
  return parts.length > 0 ? `The maintainer has ${parts.join(", ")}: t3 maintainer list` : undefined;
}
