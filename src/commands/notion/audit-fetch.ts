import { hash } from "node:crypto";
import * as z from "zod";
import { requireNotionId } from "../../core/notion/require-id.js";
import { done } from "../../core/problems.js";
import { oneLine } from "../../core/text.js";
import { defineCommand } from "../../runtime/command.js";
import { connectHere } from "../../workflows/notion/connect.js";
import { findSuccessor } from "../../workflows/notion/pages.js";
import { findTicket } from "../../workflows/tickets/find.js";
import { paragraphs, ticketInput, wordsInput } from "../shapes.js";
import { read, readingInput, readingShape, renderReading } from "./reading.js";
import { exitsWith } from "./shape.js";

export const command = defineCommand({
  details: "The ledger gets who read it, why, and a hash of what they read.",
  needs: "work",
  input: readingInput.extend({
    reason: wordsInput.optional().describe("Why you are reading it"),
    ticket: ticketInput.optional().describe("The ticket whose timeline should show the reading"),
  }),
  positional: ["page"],
  output: readingShape.extend({ sha256: z.string(), successor: z.string().nullable() }),
  exits: exitsWith("notion_not_shared", "notion_ambiguous_section"),

  async run({ reason, ...input }, context) {
    const ticket = input.ticket ? (await findTicket(context, input.ticket)).id : null;
    const { notion } = await connectHere(context);
    const page = await notion.readPage(requireNotionId(input.page));
    const reading = await read(notion, page, input);
    const { url, state, edited_at } = reading;
    const sha256 = hash("sha256", reading.markdown);
    const message = `Read the ${state} page ${url} for an audit${reason ? `: ${oneLine(reason)}` : ""}`;
    const data = { url, state, edited_at, sha256, section: input.section };
    await context.store.write((tx) => tx.log({ kind: "notion.audited", ticket, message, data }));
    const successor = state === "live" ? undefined : await findSuccessor(notion, page);
    return done({ ...reading, sha256, successor: successor?.url ?? null });
  },

  render: ({ state, successor, ...reading }, layout) =>
    paragraphs(
      state !== "live" &&
        layout.strong(`> This page is ${state}, and is not current.${successor ? ` See ${successor}` : ""}`),
      renderReading({ ...reading, state }, layout),
    ),
});
