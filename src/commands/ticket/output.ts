import * as z from "zod";
import { done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { findTicket } from "../../workflows/tickets/find.js";
import { idInput, ticketInput } from "../shapes.js";

export const command = defineCommand({
  details: "A run that is still going has saved all but its last half second.",
  needs: "read",
  input: z.object({
    ticket: ticketInput,
    run: idInput.optional().describe("One of its runs, in place of the latest"),
    lines: z.int().positive().default(100).describe("How many of the last entries to show"),
  }),
  positional: ["ticket"],
  output: z.array(z.object({ kind: z.string(), text: z.string() })),

  async run({ ticket, run, lines }, context) {
    const { db } = context.store;
    const chosen = db
      .selectFrom("runs")
      .select((eb) => eb.fn.max("id").as("id"))
      .where("ticket_id", "=", (await findTicket(context, ticket)).id)
      .$if(run !== undefined, (query) => query.where("id", "=", run ?? 0));
    const entries = await db
      .selectFrom("transcripts")
      .select(["kind", "content"])
      .where("run_id", "=", chosen)
      .where("kind", "in", ["text", "tool"])
      .orderBy("id", "desc")
      .limit(lines)
      .execute();
    return done(entries.reverse().map(({ kind, content }) => ({ kind, text: content })));
  },

  render: (entries, { faint }) =>
    entries.map(({ kind, text }) => (kind === "tool" ? faint(text) : text)).join("\n") || "No output is on record.",
});
