import * as z from "zod";
import { ticketName } from "../../core/machines/ticket.js";
import { clip, oneLine } from "../../core/text.js";
import { isoTime } from "../../core/time.js";
import type { Layout } from "../../runtime/command.js";
import { type Claim, linkOf } from "../../store/claims.js";

export const claimShape = z.object({
  id: z.int(),
  kind: z.string(),
  url: z.string(),
  ticket: z.string().nullable(),
  state: z.enum(["pending", "verified", "drift"]),
  drift: z.enum(["altered", "edited", "deleted", "missing"]).nullable(),
  dismissed: z.boolean().describe("A person has noted its drift"),
  text: z.string().describe("What t3 sent"),
  created_at: z.string(),
  checked_at: z.string(),
});

export function describeClaim(claim: Claim): z.output<typeof claimShape> {
  const { id, kind, ticket_id, state, drift, sent: text } = claim;
  const times = { created_at: isoTime(claim.created_at), checked_at: isoTime(claim.checked_at) };
  return {
    id,
    kind,
    url: linkOf(claim),
    ticket: ticket_id ? ticketName(ticket_id) : null,
    state,
    drift,
    dismissed: Boolean(claim.dismissed),
    text,
    ...times,
  };
}

type Row = z.output<typeof claimShape> & { new?: boolean };

export const renderClaims = (claims: Row[], { table, state, time }: Layout): string =>
  claims.length === 0
    ? "No posts."
    : table(
        claims.map((row) => [
          String(row.id),
          [state(row.state), row.drift].filter(Boolean).join(": ") + (row.new ? " (new)" : ""),
          time(row.created_at),
          row.url,
          clip(oneLine(row.text), 40),
        ]),
        ["id", "state", "posted", "where", "text"],
      );
