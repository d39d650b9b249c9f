import * as z from "zod";
import { ticketName, ticketStates } from "../core/machines/ticket.js";
import type { Waiting } from "../core/problems.js";
import type { Layout } from "../runtime/command.js";
import type { Context } from "../runtime/context.js";
import { listPullRequests } from "../store/pull-requests.js";
import { listRuns, totalCost } from "../store/runs.js";
import { readTicket } from "../store/tickets.js";

// Inputs and outputs that several commands share.

export const ticketInput = z
  .string()
  .min(1)
  .describe("A ticket such as T3, an issue's URL or number, or a Markdown file");
export const wordsInput = z.string().trim().min(1).max(50_000);
export const idInput = z.int().positive();

export const waitingShape = z.object({
  kind: z.string(),
  id: z.int().nullable(),
  message: z.string(),
  next: z.string(),
});

/** Where a ticket stands. */
export const standingShape = z.object({
  ticket: z.string(),
  title: z.string(),
  state: z.enum(ticketStates),
  pull_requests: z.array(
    z.object({ repo: z.string(), number: z.int(), url: z.string(), head: z.string(), state: z.string() }),
  ),
  cost_usd: z.number(),
  waiting: waitingShape.nullable(),
});

export async function readStanding(
  { store }: Context,
  id: number,
  waiting?: Waiting | null,
): Promise<z.output<typeof standingShape>> {
  const { title, state } = await readTicket(store, id);
  const pulls = await listPullRequests(store, id);
  return {
    ticket: ticketName(id),
    title,
    state,
    pull_requests: pulls.map(({ repo, number, url, head, state }) => ({ repo, number, url, head, state })),
    cost_usd: totalCost(await listRuns(store, id)),
    waiting: waiting ?? null,
  };
}

export const renderWaiting = (
  { kind, message, next }: z.output<typeof waitingShape>,
  { state, strong }: Layout,
): string => `${state("waiting")} (${kind.replace("_", " ")}): ${message}\n${strong("next")}: ${next}`;

/** Joins the parts that have something to say. */
export const lines = (...parts: (string | false | null | undefined)[]): string => parts.filter(Boolean).join("\n");
export const paragraphs = (...parts: (string | false | null | undefined)[]): string =>
  parts.filter(Boolean).join("\n\n");

/** The overlay that the caller named, checked to exist. */
export const namedOverlay = async (context: Context): Promise<string | undefined> =>
  context.overlay &&
  (await (await import("../workflows/projects/overlays.js")).loadNamedOverlay(context, context.overlay.name)).id;
