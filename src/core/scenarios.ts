import type { TicketText } from "./ticket.js";

/** What an agent did: its result, and each file that it wrote or, with null, deleted. */
export interface Recording {
  result: unknown;
  files: Record<string, string | null>;
}

/** A delivered ticket, as work for another agent. `tests` are the files of `head` that judge that work. */
export interface SavedTicket {
  repo: string;
  text: TicketText;
  plan: string | null;
  base: string;
  head: string;
  tests: string[];
  checks: string[];
}
