import * as z from "zod";
import { ticketName } from "../../core/machines/ticket.js";
import { isoTime } from "../../core/time.js";
import type { Question } from "../../store/schema.js";

export const questionShape = z.object({
  id: z.int(),
  ticket: z.string().nullable(),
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
  ticket: ticket_id ? ticketName(ticket_id) : null,
  state,
  question,
  answer,
  created_at: isoTime(created_at),
});

export const whatFollows = (ticket: string | null): string =>
  ticket ? `t3 deliver ${ticket} goes on from here.` : "The conversation that asked hears of it at its next turn.";
