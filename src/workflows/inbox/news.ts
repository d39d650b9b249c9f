import { finishedStates, ticketName } from "../../core/machines/ticket.js";
import { pipeTable } from "../../core/slack-text.js";
import { clip } from "../../core/text.js";
import { readSettings } from "../../runtime/settings.js";
import { describeDrift, listDrift } from "../../store/claims.js";
import { listPullRequests } from "../../store/pull-requests.js";
import { updateAccount } from "../../store/slack.js";
import { digestOf, listCases } from "../maintainer/digest.js";
import { withActivity } from "../tickets/activity.js";
import { type Inbox, tell } from "./tell.js";

export const MOST_ROWS = 15;

async function covered<T extends { overlay: string | null }>({ covers }: Inbox, rows: readonly T[]): Promise<T[]> {
  const kept = [];
  for (const row of rows) if (await covers(row.overlay)) kept.push(row);
  return kept;
}

export async function listUnfinished(inbox: Inbox) {
  const tickets = await inbox.context.store.db
    .selectFrom("tickets")
    .select(["id", "overlay", "title", "state", "hold", "options"])
    .where("state", "not in", finishedStates)
    .orderBy("id", "desc")
    .execute();
  return withActivity(inbox.context, await covered(inbox, tickets));
}

const selectMoves = ({ context }: Inbox) =>
  context.store.db
    .selectFrom("events")
    .innerJoin("tickets", "tickets.id", "ticket_id")
    .select(["events.id", "tickets.id as ticket", "overlay", "title", "data"])
    .where("kind", "=", "ticket.moved")
    .orderBy("events.id");

/** Under the notify tier, each pull request and merge as it happens. While `isQuiet` they pass, and the digest has them. */
export async function notify(inbox: Inbox, isQuiet: boolean): Promise<void> {
  const { context, account } = inbox;
  const moves = await selectMoves(inbox).where("events.id", ">", account.last_event).execute();
  const published = isQuiet ? [] : moves.filter(({ data }) => data.to === "shipped" || data.to === "merged");
  for (const { ticket, overlay, title, data } of await covered(inbox, published)) {
    if ((await readSettings(context, overlay)).autonomy !== "notify") continue;
    const pulls = (await listPullRequests(context.store, ticket)).filter(({ state }) => state !== "closed");
    const urls = pulls.map(({ url }) => url).join("\n");
    const news = `${ticketName(ticket)} ${data.to === "merged" ? "has merged" : "has a pull request"}`;
    await tell(inbox, `${news} ${pulls.map(({ id }) => id).join()}`, { text: `${news}: ${title}\n${urls}` });
  }
  const last = moves.at(-1);
  if (last) await updateAccount(context.store, account.scope, { last_event: last.id });
}

/** One message for all that happened since the last. With nothing to say, it says nothing. */
export async function sendDigest(inbox: Inbox): Promise<void> {
  const { context, account } = inbox;
  const until = context.now();
  const moves = await selectMoves(inbox).where("at", ">", account.digest_at).where("at", "<=", until).execute();
  const merged = await covered(
    inbox,
    moves.filter(({ data }) => data.to === "merged" && data.from !== "merged"),
  );
  const unfinished = await listUnfinished(inbox);
  const stuck = unfinished.filter(({ activity }) => activity.stuck);
  const drift = await covered(inbox, await listDrift(context.store));
  const rows = [
    ...stuck.map(({ id, activity }) => ["Stuck", ticketName(id), activity.waiting?.message ?? activity.text]),
    ...drift.map((claim) => ["Drift", `claim ${claim.id}`, describeDrift(claim)]),
    ...merged.map(({ ticket, title }) => ["Merged", ticketName(ticket), title]),
  ].map((row) => row.map((cell) => clip(cell, 150)));
  const lines = [
    rows.length > 0 && pipeTable([["What", "Which", "Detail"], ...rows.slice(0, MOST_ROWS)]),
    rows.length > MOST_ROWS && `and ${rows.length - MOST_ROWS} more`,
    digestOf(await listCases(context, { tickets: unfinished.map(({ id }) => id) })),
  ].filter(Boolean);
  if (lines.length > 0)
    await tell(inbox, `digest after ${account.digest_at}`, {
      text: ["*Digest*", ...lines].join("\n"),
      formatted: true,
    });
  await updateAccount(context.store, account.scope, { digest_at: until });
}
