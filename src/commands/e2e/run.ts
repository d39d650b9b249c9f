import * as z from "zod";
import { done } from "../../core/problems.js";
import { count } from "../../core/text.js";
import { defineCommand } from "../../runtime/command.js";
import { nameOf } from "../../workflows/job.js";
import { runE2e } from "../../workflows/workspace/e2e.js";
import { jobHere } from "../../workflows/workspace/here.js";
import { openWorkspace } from "../../workflows/workspace/provision.js";
import { lines } from "../shapes.js";
import { ticketOrHere } from "../workspace/shape.js";

export const command = defineCommand({
  details:
    "It starts the ticket's services, and gives the suite their address as BASE_URL. A whole run on committed work is recorded, with its screenshots, as visual QA for those commits.",
  needs: "work",
  input: z.object({
    ticket: ticketOrHere,
    args: z.array(z.string()).default([]).describe("More arguments for the suite, after the ticket and --"),
    no_docker: z.boolean().default(false).describe("Run on this machine even if the overlay names an image"),
    update_snapshots: z.boolean().default(false).describe("Accept the new snapshots"),
  }),
  positional: ["ticket", "args"],
  output: z.object({
    ticket: z.string(),
    passed: z.boolean(),
    base_url: z.string(),
    artifacts: z.string(),
    screenshots: z.array(z.string()),
  }),

  async run({ ticket, args, no_docker, update_snapshots }, context) {
    const job = await jobHere(context, ticket);
    const run = await runE2e(job, await openWorkspace(job), {
      docker: !no_docker,
      updateSnapshots: update_snapshots,
      args,
    });
    const value = { ticket: nameOf(job), ...run };
    const next = `See the output above, and t3 worktree logs ${value.ticket}. If only snapshots differ, --update-snapshots accepts them.`;
    return run.passed
      ? done(value)
      : { status: "failed", value, problems: [{ code: "e2e_failed", message: "The end-to-end tests failed.", next }] };
  },

  render: ({ passed, base_url, screenshots }, { state }) =>
    lines(
      `End-to-end tests ${state(passed ? "passed" : "failed")} against ${base_url}, with ${count(screenshots.length, "screenshot")}.`,
      ...screenshots,
    ),
});
