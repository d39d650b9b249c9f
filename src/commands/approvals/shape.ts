import * as z from "zod";
import { ticketName } from "../../core/machines/ticket.js";
import { isoTime } from "../../core/time.js";
import type { Approval } from "../../store/schema.js";
import { idInput } from "../shapes.js";

export const approvalInput = z.object({ id: idInput.describe("The approval's number") });

export const approvalShape = z.object({
  id: z.int(),
  ticket: z.string().nullable(),
  action: z.string(),
  state: z.string(),
  summary: z.string(),
  target: z.string().describe("The exact thing that it covers"),
  created_at: z.string(),
});

type Row = Pick<Approval, "id" | "ticket_id" | "action" | "state" | "summary" | "target" | "created_at">;

export const describeApproval = ({
  id,
  ticket_id,
  action,
  state,
  summary,
  target,
  created_at,
}: Row): z.output<typeof approvalShape> => ({
  id,
  ticket: ticket_id ? ticketName(ticket_id) : null,
  action,
  state,
  summary,
  target,
  created_at: isoTime(created_at),
});
