import * as z from "zod";
import { done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { diffOf, findCase } from "../../workflows/maintainer/cases.js";
import { lines, paragraphs } from "../shapes.js";
import { caseShape, issueInput, readCase } from "./shape.js";

export const command = defineCommand({
  details: "t3 ticket show gives its whole timeline.",
  needs: "read",
  input: z.object({ issue: issueInput }),
  positional: ["issue"],
  output: caseShape.extend({
    from_stranger: z.boolean(),
    rationale: z.string().nullable(),
    duplicates: z.array(z.int()).describe("Other open issues in much the same words"),
    missing: z.array(z.string()),
    plan: z.string().nullable(),
    reply: z.string().nullable(),
    diff: z.string().nullable(),
  }),

  async run({ issue }, context) {
    const found = await findCase(context, issue);
    const { ticket } = found;
    const { rationale, duplicates, missing, reply } = found.triage;
    return done({
      ...(await readCase(context, ticket.id)),
      from_stranger: ticket.text.fromStranger,
      rationale,
      duplicates,
      missing,
      reply,
      plan: ticket.plan,
      diff: (await diffOf(found)) || null,
    });
  },

  render(found, { strong, state, diff }) {
    const section = (heading: string, text: string | null) => text && lines(strong(heading), text);
    return paragraphs(
      lines(
        strong(`#${found.issue}  ${found.title}`),
        `${found.url}${found.from_stranger ? ", by somebody who cannot push" : ""}`,
        `${found.verdict ?? "not triaged"}, ${state(found.status)}: ${found.activity || found.state}`,
      ),
      section("Rationale", found.rationale),
      section("Likely duplicates", found.duplicates.map((number) => `#${number}`).join(", ")),
      section("Missing information", found.missing.map((item) => `- ${item}`).join("\n")),
      section("Drafted reply", found.reply),
      found.diff ? section(`Branch ${found.branch}`, diff(found.diff)) : section("Plan", found.plan),
      found.next && `${strong("next")}: ${found.next}`,
      found.status === "ready" && `${strong("next")}: t3 maintainer accept ${found.ticket}, or reject, or retriage`,
    );
  },
});
