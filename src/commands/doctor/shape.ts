import * as z from "zod";
import { done, type Result } from "../../core/problems.js";
import type { Layout } from "../../runtime/command.js";
import type { Finding } from "../../workflows/doctor.js";

export const findingsShape = z.object({
  checks: z.array(z.object({ name: z.string(), ok: z.boolean(), detail: z.string() })),
});

type Findings = z.output<typeof findingsShape>;

export function reportFindings(findings: readonly Finding[]): Result<Findings> {
  const value = { checks: findings.map(({ name, detail, problems }) => ({ name, ok: problems.length === 0, detail })) };
  const found = findings.flatMap((finding) => finding.problems);
  const problems = [...new Map(found.map((problem) => [problem.message, problem])).values()];
  return problems.length > 0 ? { status: "failed", problems, value } : done(value);
}

export const renderFindings = ({ checks }: Findings, { table, state }: Layout): string =>
  table(checks.map(({ name, ok, detail }) => [state(ok ? "ok" : "failed"), name, detail]));
