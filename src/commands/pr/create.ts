import * as z from "zod";
import { defineCommand } from "../../runtime/command.js";
import { requireEvidence, updateTicket } from "../../store/tickets.js";
import { moveByHand } from "../../workflows/tickets/by-hand.js";
import { jobHere, requireIdle } from "../../workflows/workspace/here.js";
import { openWorkspace } from "../../workflows/workspace/provision.js";
import { lines, readStanding, renderWaiting, standingShape } from "../shapes.js";
import { ticketOrHere } from "../workspace/shape.js";

export const command = defineCommand({
  details:
    "The head must be tested and reviewed, and pass the overlay's rules and gates. Running it again opens nothing twice.",
  needs: "work",
  input: z.object({
    ticket: ticketOrHere,
    title: z.string().trim().min(1).max(200).optional().describe("In place of the ticket's"),
    body: z.string().max(50_000).optional().describe("In place of the implementer's summary"),
    draft: z.boolean().default(false).describe("Open it as a draft"),
  }),
  positional: ["ticket"],
  output: standingShape,

  async run({ ticket, title, body, draft }, context) {
    const job = await jobHere(context, ticket);
    const { id, state, words, options } = job.ticket;
    await requireIdle(job);
    await openWorkspace(job);
    await requireEvidence(context.store, job.ticket, "reviewed", "have a pull request");

    // An agent's words are treated like its summary: they mention nobody and close nothing.
    const given =
      context.actor === "person"
        ? { byPerson: { title: title ?? words.byPerson?.title, body: body ?? words.byPerson?.body } }
        : { title: title ?? words.title, summary: body ?? words.summary };
    const changes = { words: { ...words, ...given }, options: { ...options, draft: draft || options.draft } };
    await context.store.write((tx) => updateTicket(tx, id, changes));
    Object.assign(job.ticket, changes);
    const parked = state === "in_review" ? undefined : await moveByHand(job, "ship", undefined);
    return { status: parked ? "waiting" : "done", value: await readStanding(context, id, parked?.waiting) };
  },

  resume: (input) => input,
  render: ({ pull_requests, waiting }, layout) =>
    lines(...pull_requests.map(({ url }) => url), waiting && renderWaiting(waiting, layout)),
});
