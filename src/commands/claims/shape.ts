import * as z from "zod";
import { ticketName } from "../../core/machines/ticket.js";
import { clip, oneLine } from "../../core/text.js";
import type { Layout } from "../../runtime/command.js";
import type { Claim } from "../../store/claims.js";
import { isoTime } from "../shapes.js";

export const claimShape = z.object({
  id: z.int(),
  kind: z.string(),
  url: z.string(),
  ticket: z.string().nullable(),
  state: z.enum(["pending", "verified", "drift"]),
  drift: z.enum(["altered", "edited", "deleted", "missing"]).nullable(),
  text: z.string().describe("What t3 sent"),
  created_at: z.string(),
  checked_at: z.string(),
});

export const describeClaim = ({
  id,
  kind,
  url,
  ticket_id,
  state,
  drift,
  sent,
  created_at,
  checked_at,
}: Claim): z.output<typeof claimShape> => ({
  id,
  kind,
  url,
  ticket: ticket_id ? ticketName(ticket_id) : null,
  state,
  drift,
  text: sent,
  created_at: isoTime(created_at),
  checked_at: isoTime(checked_at),
});

export const renderClaims = (claims: z.output<typeof claimShape>[], { table, state, time }: Layout): string =>
  claims.length === 0
    ? "No posts."
    : table(
        claims.map((row) => [
          String(row.id),
          [state(row.state), row.drift].filter(Boolean).join(": "),
          time(row.created_at),
          row.url,
          clip(oneLine(row.text), 40),
        ]),
        ["id", "state", "posted", "where", "text"],
      );
