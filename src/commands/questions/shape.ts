import * as z from "zod";
import { ticketName } from "../../core/machines/ticket.js";
import type { Question } from "../../store/schema.js";
import { isoTime } from "../shapes.js";

export const questionShape = z.object({
  id: z.int(),
  ticket: z.string(),
  state: z.string(),
  question: z.string(),
  answer: z.string().nullable(),
  created_at: z.string(),
});

export const describeQuestion = ({
  id,
  ticket_id,
  state,
  question,
  answer,
  created_at,
}: Omit<Question, "key">): z.output<typeof questionShape> => ({
  id,
  ticket: ticketName(ticket_id),
  state,
  question,
  answer,
  created_at: isoTime(created_at),
});
