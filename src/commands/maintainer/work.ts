import * as z from "zod";
import { done, type Result } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import type { Context } from "../../runtime/context.js";
import { finishWork, queueIssue } from "../../workflows/maintainer/work.js";
import { caseShape, issueInput, readCase, renderCases } from "./shape.js";

export async function finishOne(context: Context, ticket: number): Promise<Result<z.output<typeof caseShape>>> {
  const problems = await finishWork(context, ticket);
  const value = await readCase(context, ticket);
  return problems.length > 0 ? { status: "failed", problems, value } : done(value);
}

export const command = defineCommand({
  details:
    "Labels, the backlog and the caps on how many are open do not apply. The safety contract and the spend caps do. An issue that has been taken goes on from where it stopped.",
  needs: "steer",
  input: z.object({ issue: issueInput }),
  positional: ["issue"],
  output: caseShape,
  run: async ({ issue }, context) => finishOne(context, await queueIssue(context, issue)),
  render: (found, layout) => renderCases([found], layout),
});
