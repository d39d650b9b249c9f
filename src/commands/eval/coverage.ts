import * as z from "zod";
import { ticketName } from "../../core/machines/ticket.js";
import { done } from "../../core/problems.js";
import { oneLine } from "../../core/text.js";
import { defineCommand } from "../../runtime/command.js";
import { openLab, readCoverage } from "../../workflows/learning/evals/catalogue.js";
import { lines, paragraphs } from "../shapes.js";

export const command = defineCommand({
  details: "It refuses if one of t3's skills that goes into unattended prompts has no scenario.",
  needs: "read",
  input: z.object({ all: z.boolean().default(false).describe("Require one of every skill, the overlay's too") }),
  output: z.object({
    skills: z.array(z.object({ skill: z.string(), required: z.boolean(), scenarios: z.array(z.string()) })),
    saved: z.array(z.object({ scenario: z.string(), title: z.string() })),
    candidates: z.array(z.object({ summary: z.string(), ticket: z.string().nullable() })),
  }),

  async run({ all }, context) {
    const { skills, saved, candidates } = await readCoverage(await openLab(context));
    const value = {
      skills: skills.map((skill) => ({ ...skill, required: all || skill.required })),
      saved: saved.map(({ name, summary }) => ({ scenario: name, title: summary })),
      candidates: candidates.map(({ summary, ticket_id }) => ({
        summary,
        ticket: ticket_id ? ticketName(ticket_id) : null,
      })),
    };
    const problems = value.skills
      .filter(({ required, scenarios }) => required && scenarios.length === 0)
      .map(({ skill }) => ({
        code: "skill_not_covered",
        message: `The skill ${skill} has no scenario.`,
        next: "Write a scenarios.jsonc beside its SKILL.md, as docs/experiments.md describes.",
      }));
    return problems.length > 0 ? { status: "refused", problems, value } : done(value);
  },

  render: ({ skills, saved, candidates }, { table, strong }) =>
    paragraphs(
      table(
        skills.map(({ skill, scenarios }) => [
          skill,
          scenarios.map((name) => name.slice(skill.length + 1)).join(", ") || "none",
        ]),
        ["skill", "scenarios"],
      ),
      `${skills.filter(({ scenarios }) => scenarios.length > 0).length} of ${skills.length} skills have a scenario.`,
      saved.length > 0 &&
        table(
          saved.map(({ scenario, title }) => [scenario, title]),
          ["saved", "ticket"],
        ),
      candidates.length > 0 &&
        lines(
          strong("Gaps that could use one"),
          ...candidates.map(
            ({ summary, ticket }) => `- ${oneLine(summary)}${ticket ? ` (t3 eval save ${ticket})` : ""}`,
          ),
        ),
    ),
});
