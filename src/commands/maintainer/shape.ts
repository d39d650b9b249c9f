import * as z from "zod";
import { triageVerdicts } from "../../core/maintainer.js";
import { clip, oneLine } from "../../core/text.js";
import type { Layout } from "../../runtime/command.js";
import type { Context } from "../../runtime/context.js";
import { caseStatuses, listCases } from "../../workflows/maintainer/digest.js";

export const issueInput = z.string().min(1).describe("The issue's number or URL, or its ticket");

export const caseShape = z.object({
  issue: z.int(),
  repo: z.string(),
  title: z.string(),
  url: z.string(),
  ticket: z.string(),
  verdict: z.enum(triageVerdicts).nullable(),
  branch: z.string().nullable(),
  state: z.string().describe("The ticket's"),
  status: z.enum(caseStatuses),
  offer: z.enum(["branch", "plan", "reply"]).nullable().describe("What is ready for you to accept"),
  activity: z.string(),
  next: z.string().nullable().describe("How to end its wait"),
});

type Case = z.output<typeof caseShape>;

export const readCase = async (context: Context, ticket: number): Promise<Case> =>
  caseShape.parse((await listCases(context, { tickets: [ticket] }))[0]);

export const renderCases = (cases: readonly Case[], { table, state }: Layout): string =>
  cases.length === 0
    ? ""
    : table(
        cases.map((row) => [
          `${row.repo} #${row.issue}`,
          row.ticket,
          row.verdict ?? "-",
          state(row.status),
          row.branch ?? "-",
          clip(row.title, 50),
          row.status === "stuck" ? clip(oneLine(row.activity), 100) : "",
        ]),
        ["issue", "ticket", "verdict", "status", "branch", "title"],
      );
