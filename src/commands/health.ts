import * as z from "zod";
import { done } from "../core/problems.js";
import { defineCommand } from "../runtime/command.js";
import { knownIssues, overlayIssues, verdictOf } from "../workflows/worker/health.js";
import { lines } from "./shapes.js";

export const command = defineCommand({
  details:
    "Red means that work has stopped until you act, and exits 1. An issue clears itself when its cause has gone.",
  needs: "read",
  input: z.object({ quick: z.boolean().default(false).describe("Leave out the overlays' own checks") }),
  output: z.object({
    health: z.enum(["green", "yellow", "red"]),
    issues: z.array(
      z.object({ level: z.enum(["yellow", "red"]), code: z.string(), message: z.string(), next: z.string() }),
    ),
  }),

  async run({ quick }, context) {
    const issues = [...(await knownIssues(context)), ...(quick ? [] : await overlayIssues(context))];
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
