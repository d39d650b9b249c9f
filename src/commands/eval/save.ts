import * as z from "zod";
import { done } from "../../core/problems.js";
import { count } from "../../core/text.js";
import { defineCommand } from "../../runtime/command.js";
import { jobFor } from "../../workflows/job.js";
import { saveScenario } from "../../workflows/learning/evals/save.js";
import { findTicket } from "../../workflows/tickets/find.js";
import { ticketInput } from "../shapes.js";

export const command = defineCommand({
  details:
    "An agent then gets the ticket, its plan and the code from before it, and is judged by the checks with the tests that were delivered. The checks must pass with the delivered change, and fail without it.",
  needs: "configure",
  input: z.object({
    ticket: ticketInput,
    check: z.array(z.string().trim().min(1)).optional().describe("A shell command to judge by, in place of the checks"),
  }),
  positional: ["ticket"],
  output: z.object({ scenario: z.string(), tests: z.array(z.string()), checks: z.array(z.string()) }),
  run: async ({ ticket, check }, context) =>
    done(await saveScenario(await jobFor(context, await findTicket(context, ticket)), check)),
  render: ({ scenario, tests, checks }) =>
    `Saved ${scenario}, judged by ${checks.join(", ")} with ${count(tests.length, "test file")} of its own.\nt3 eval run ${scenario} --live --agent claude --agent codex compares two agents on it.`,
});
