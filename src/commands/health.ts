import * as z from "zod";
import { asFailure, done } from "../core/problems.js";
import { defineCommand } from "../runtime/command.js";
import type { Context } from "../runtime/context.js";
import { runHealthCheck } from "../workflows/projects/overlay-code.js";
import { listRegistrations, loadNamedOverlay } from "../workflows/projects/overlays.js";
import { type KnownIssue, knownIssues, verdictOf } from "../workflows/worker/health.js";
import { lines } from "./shapes.js";

/** An overlay's own checks can be slow, so they are run here and not for every statusline. */
async function overlayIssues(context: Context): Promise<KnownIssue[]> {
  const issues: KnownIssue[] = [];
  const note = (level: KnownIssue["level"]) => (error: unknown) =>
    void issues.push(...asFailure(error).problems.map((problem) => ({ ...problem, level })));
  for (const { name } of await listRegistrations(context)) {
    const overlay = await loadNamedOverlay(context, name).catch(note("red"));
    if (overlay)
      await Promise.all(
        Object.keys(overlay.health).map((check) => runHealthCheck(context, overlay, check).catch(note("yellow"))),
      );
  }
  return issues;
}

export const command = defineCommand({
  details:
    "Red means that work has stopped until you act, and exits 1. An issue clears itself when its cause has gone.",
  needs: "read",
  input: z.object({}),
  output: z.object({
    health: z.enum(["green", "yellow", "red"]),
    issues: z.array(
      z.object({ level: z.enum(["yellow", "red"]), code: z.string(), message: z.string(), next: z.string() }),
    ),
  }),

  async run(_input, context) {
    const issues = [...(await knownIssues(context)), ...(await overlayIssues(context))];
    const value = { health: verdictOf(issues), issues };
    const problems = issues
      .filter(({ level }) => level === "red")
      .map(({ code, message, next }) => ({ code, message, next }));
    return problems.length > 0 ? { status: "failed", problems, value } : done(value);
  },

  render: ({ health, issues }, { state, faint }) =>
    lines(
      state(health),
      ...issues.filter(({ level }) => level === "yellow").map(({ message, next }) => `- ${message} ${faint(next)}`),
    ),
});
