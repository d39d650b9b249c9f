import * as z from "zod";
import { done } from "../core/problems.js";
import { defineCommand } from "../runtime/command.js";
import { examine } from "../workflows/doctor.js";

export const command = defineCommand({
  details:
    "Inside a repository, or with --overlay, it also tries the forge, the token and the base branch. It changes nothing there.",
  needs: "read",
  input: z.object({}),
  output: z.object({ checks: z.array(z.object({ name: z.string(), ok: z.boolean(), detail: z.string() })) }),
  async run(_input, context) {
    const findings = await examine(context);
    const value = {
      checks: findings.map(({ name, detail, problems }) => ({ name, ok: problems.length === 0, detail })),
    };
    const problems = findings.flatMap((finding) => finding.problems);
    return problems.length > 0 ? { status: "failed", problems, value } : done(value);
  },
  render: ({ checks }, { table, state }) =>
    table(checks.map(({ name, ok, detail }) => [state(ok ? "ok" : "failed"), name, detail])),
});
