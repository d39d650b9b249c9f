import * as z from "zod";
import { done, type Result } from "../../core/problems.js";
import type { Layout } from "../../runtime/command.js";
import type { Finding } from "../../workflows/doctor.js";

export const findingsShape = z.object({
  checks: z.array(
    z.object({ name: z.string(), ok: z.boolean(), detail: z.string(), warning: z.literal(true).optional() }),
  ),
});

type Findings = z.output<typeof findingsShape>;

export function reportFindings(findings: readonly Finding[]): Result<Findings> {
  const value = { checks: findings.map(({ problems, ...finding }) => ({ ...finding, ok: problems.length === 0 })) };
  const found = findings.flatMap((finding) => finding.problems);
  const problems = [...new Map(found.map((problem) => [problem.message, problem])).values()];
  return problems.length > 0 ? { status: "failed", problems, value } : done(value);
}

export const renderFindings = ({ checks }: Findings, { table, state }: Layout): string =>
  table(
    checks.map(({ name, ok, detail, warning }) => [state(warning ? "warning" : ok ? "ok" : "failed"), name, detail]),
  );
