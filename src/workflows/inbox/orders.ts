import { ticketName } from "../../core/machines/ticket.js";
import { refused } from "../../core/problems.js";
import { pipeTable } from "../../core/slack-text.js";
import { clip } from "../../core/text.js";
import { resetBreakers } from "../../store/slack.js";
import { within } from "../projects/overlays.js";
import { listWaiting } from "./ask.js";
import { listUnfinished, MOST_ROWS } from "./news.js";
import type { Inbox, Saying } from "./tell.js";

export const HELP =
  'Send a ticket\'s URL to start it, or "status". To answer or approve, reply in the thread of the message that asked.';

async function status(inbox: Inbox): Promise<Saying> {
  const [tickets, waiting] = [await listUnfinished(inbox), await listWaiting(inbox)];
  const rows = tickets
    .slice(0, MOST_ROWS)
    .map(({ id, title, state, activity }) => [ticketName(id), clip(title, 40), state, clip(activity.text, 60)]);
  const needs =
    waiting.length > 0
      ? `Waiting for you: ${clip(waiting.map(({ key }) => key).join(", "), 500)}.`
      : "Nothing needs you.";
  const table = rows.length > 0 ? pipeTable([["Ticket", "Title", "State", "Now"], ...rows]) : "No ticket is in flight.";
  const more = tickets.length > rows.length ? `\nand ${tickets.length - rows.length} more` : "";
  return { text: `${needs}\n${table}${more}`, formatted: true };
}

async function start({ context, account, covers }: Inbox, url: string): Promise<Saying> {
  const { admitForDelivery, queueDelivery } = await import("../deliver/deliver.js");
  const { ticket } = await admitForDelivery(within(context, account.scope), url, {});
  if (!(await covers(ticket.overlay)))
    throw refused("other_overlay", "That ticket's overlay uses another Slack app.", "Send it to that one.");
  await queueDelivery(context, ticket.id, {});
  const name = ticketName(ticket.id);
  return {
    text: `${ticket.state === "not_started" ? `Started ${name}` : `${name} is ${ticket.state}`}: ${ticket.title}`,
  };
}

/** Does what the user wrote in the DM, outside any thread. Doing it twice does no harm. */
export async function obey(inbox: Inbox, text: string): Promise<Saying> {
  if (/^\/?status\W*$/i.test(text)) return status(inbox);
  if (/^\/?reset\W*$/i.test(text)) {
    const [reason] = await resetBreakers(inbox.context.store, [inbox.account]);
    return { text: reason ? "The answerer goes on." : "The answerer's breaker had not tripped." };
  }
  // A link in a sentence may only be spoken of. Slack gives a pasted link a label, which puts its address in brackets.
  const url = /^(?:(?:start|deliver)\s+)?(?:(https?:\/\/\S+)|\S+ \((https?:\/\/\S+)\))$/i
    .exec(text)
    ?.slice(1)
    .find(Boolean);
  return url ? start(inbox, url) : { text: HELP };
}
