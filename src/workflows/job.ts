import { ticketName } from "../core/machines/ticket.js";
import type { Context } from "../runtime/context.js";
import { readSettings, type Settings } from "../runtime/settings.js";
import type { Ticket } from "../store/schema.js";
import { overlayById } from "./projects/overlays.js";
import { openProject, type Project } from "./projects/project.js";

/** All that a piece of work on one ticket needs. */
export interface Job {
  context: Context;
  project: Project;
  settings: Settings;
  ticket: Ticket;
}

export const nameOf = ({ ticket }: Pick<Job, "ticket">): string => ticketName(ticket.id);

/** Empty until the ticket's workspace has been laid out. */
export const branchOf = ({ branch }: Pick<Ticket, "branch">): string => branch ?? "";

/** The command that continues the ticket. */
export const rerun = (job: Pick<Job, "ticket">): string => `t3 deliver ${nameOf(job)}`;

export const jobFor = async (context: Context, ticket: Ticket): Promise<Job> => ({
  context,
  ticket,
  project: await openProject(context, await overlayById(context, ticket.overlay)),
  settings: await readSettings(context, ticket.overlay),
});
