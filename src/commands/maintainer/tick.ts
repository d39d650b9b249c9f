import * as z from "zod";
import { done } from "../../core/problems.js";
import { count } from "../../core/text.js";
import { defineCommand } from "../../runtime/command.js";
import { digestOf, listCases } from "../../workflows/maintainer/digest.js";
import { tickNow } from "../../workflows/maintainer/work.js";
import { lines, namedOverlay, paragraphs } from "../shapes.js";
import { caseShape, renderCases } from "./shape.js";

export const command = defineCommand({
  details: "Nothing is pushed, posted or merged, unless the repository's file asks for draft pull requests.",
  needs: "work",
  alsoNeeds: ({ backlog }) => (backlog ? ["steer"] : []),
  input: z.object({
    dry_run: z.boolean().default(false).describe("Show what it would take, and change nothing"),
    backlog: z
      .boolean()
      .default(false)
      .describe("Also take issues from before the maintainer was enabled, within the caps"),
  }),
  output: z.object({
    dry_run: z.boolean(),
    seen: z.array(
      z.object({
        repo: z.string(),
        issue: z.int(),
        title: z.string(),
        decision: z.string(),
        reason: z.string(),
        ticket: z.string().nullable(),
      }),
    ),
    issues: z.array(caseShape),
    digest: z.string().nullable(),
  }),

  async run({ dry_run, backlog }, context) {
    const overlay = await namedOverlay(context);
    const { seen, problems } = await tickNow(context, overlay, { dryRun: dry_run, backlog });
    const issues = await listCases(context, { overlay });
    const value = { dry_run, seen, issues, digest: digestOf(issues) ?? null };
    return problems.length > 0 ? { status: "failed", problems, value } : done(value);
  },

  render({ dry_run, seen, issues, digest }, layout) {
    const reasons = [...new Set(seen.map(({ reason }) => reason))].filter(Boolean);
    const taken = seen.filter(({ decision }) => decision === "take");
    return paragraphs(
      lines(
        ...(dry_run ? taken.map(({ repo, issue, title }) => `Would take ${repo} #${issue}: ${title}`) : []),
        ...reasons.map((reason) =>
          layout.faint(`Passed over ${count(seen.filter((row) => row.reason === reason).length, "issue")}: ${reason}`),
        ),
        seen.some(({ decision }) => decision === "backlog") &&
          layout.faint("--backlog takes old issues too, and t3 maintainer work N takes one."),
      ),
      renderCases(issues, layout),
      digest ?? (taken.length === 0 && "Nothing to take."),
    );
  },
});
