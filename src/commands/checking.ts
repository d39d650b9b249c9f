import * as z from "zod";
import { ticketName } from "../core/machines/ticket.js";
import { done } from "../core/problems.js";
import { clip, count, dollars, oneLine } from "../core/text.js";
import { defineCommand } from "../runtime/command.js";
import { sumRuns } from "../store/spending.js";
import { pendingApprovals, pendingQuestions, selectTickets } from "../workflows/tickets/overview.js";
import { knownIssues } from "../workflows/worker/health.js";
import { isoTime, lines, namedOverlay, paragraphs } from "./shapes.js";
import { parseSince, sinceInput } from "./since.js";

const DAY_MS = 24 * 3600_000;
const SHOWN = 10;

const moved = z.array(z.object({ ticket: z.string(), title: z.string(), state: z.string() }));

export const command = defineCommand({
  details: "It reports from the last time that you ran it, or from a day ago.",
  needs: "read",
  input: z.object({ since: sinceInput }),
  output: z.object({
    since: z.string(),
    merged: moved,
    moved,
    needs_you: z.array(z.object({ what: z.string(), next: z.string() })),
    cost_usd: z.number(),
  }),

  async run(input, context) {
    const { store, now } = context;
    const overlay = await namedOverlay(context);
    const last = await store.db
      .selectFrom("markers")
      .select("at")
      .where("name", "=", `checking ${overlay ?? ""}`)
      .executeTakeFirst();
    const since = input.since ? parseSince(input.since, now()) : (last?.at ?? now() - DAY_MS);
    // Only a person's plain look counts as having seen it.
    if (!input.since && context.actor === "person") {
      await store.write(({ db, now: at }) =>
        db
          .insertInto("markers")
          .values({ name: `checking ${overlay ?? ""}`, at })
          .onConflict((conflict) => conflict.column("name").doUpdateSet({ at }))
          .execute(),
      );
    }

    const tickets = await selectTickets(store, overlay)
      .select(["id", "title", "state"])
      .where("moved_at", ">=", since)
      .orderBy("id")
      .execute();
    const rows = tickets.map(({ id, title, state }) => ({ ticket: ticketName(id), title, state }));
    const isMerged = ({ state }: (typeof rows)[number]) => ["merged", "retrospected", "delivered"].includes(state);
    return done({
      since: isoTime(since),
      merged: rows.filter(isMerged),
      moved: rows.filter((row) => !isMerged(row)),
      needs_you: [
        ...(await pendingApprovals(store, overlay)).map(({ id, summary }) => ({
          what: summary,
          next: `t3 approvals show ${id}`,
        })),
        ...(await pendingQuestions(store, overlay)).map(({ id, question }) => ({
          what: question,
          next: `t3 questions answer ${id}`,
        })),
        ...(await knownIssues(context)).map(({ message, next }) => ({ what: message, next })),
      ],
      cost_usd: (await sumRuns(store, since, overlay)).reduce((sum, group) => sum + group.cost_usd, 0),
    });
  },

  render({ since, merged, moved, needs_you, cost_usd }, { strong, faint, state, table, time }) {
    const section = (title: string, rows: string[][]) =>
      rows.length > 0 &&
      lines(strong(title), table(rows.slice(0, SHOWN)), rows.length > SHOWN && `and ${rows.length - SHOWN} more`);
    return paragraphs(
      `Since ${time(since)}: ${count(merged.length, "ticket")} merged, and agents cost ${dollars(cost_usd)}.`,
      section(
        "Needs you",
        needs_you.map(({ what, next }) => [clip(oneLine(what), 100), faint(next)]),
      ),
      section(
        "Merged",
        merged.map(({ ticket, title }) => [ticket, title]),
      ),
      section(
        "Moved",
        moved.map((row) => [row.ticket, state(row.state), row.title]),
      ),
    );
  },
});
