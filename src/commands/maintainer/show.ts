import * as z from "zod";
import { done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { listWorktrees } from "../../store/worktrees.js";
import { findCase } from "../../workflows/maintainer/decide.js";
import { repoNamed } from "../../workflows/projects/project.js";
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
    const { ticket, project, triage } = await findCase(context, issue);
    const { rationale, duplicates, missing, reply } = triage;
    const changed = (await listWorktrees(context.store, ticket.id)).filter(({ head, base_sha }) => head !== base_sha);
    const diffs = await Promise.all(
      changed.map(({ repo, base_sha, head }) => repoNamed(project, repo).git.diff(base_sha, head)),
    );
    return done({
      ...(await readCase(context, ticket.id)),
      from_stranger: ticket.text.fromStranger,
      rationale,
      duplicates,
      missing,
      reply,
      plan: ticket.plan,
      diff: diffs.join("\n") || null,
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
      found.status === "ready" && `${strong("next")}: t3 maintainer accept ${found.ticket}, or reject, or retriage`,
    );
  },
});
