import * as z from "zod";
import type { Launch } from "../core/ports/processes.js";
import { badUsage, done, failed } from "../core/problems.js";
import { shellWord } from "../core/text.js";
import { defineCommand } from "../runtime/command.js";
import { type Job, nameOf } from "../workflows/job.js";
import { noteUse } from "../workflows/services/idle.js";
import { servicesOf } from "../workflows/services/specs.js";
import { makeWayFor } from "../workflows/services/stack.js";
import type { Checkout } from "../workflows/workspace/checkout.js";
import { runInForeground } from "../workflows/workspace/foreground.js";
import { checkoutHere, jobHere } from "../workflows/workspace/here.js";
import { bareLaunchOf, launchOf, shell, siteOf } from "../workflows/workspace/project-code.js";
import { openWorkspace } from "../workflows/workspace/provision.js";
import { watching } from "../workflows/workspace/watching.js";
import { ticketOrHere } from "./workspace/shape.js";

/** What the words mean: a service, `tests` with any arguments for them, or else a program and its arguments. */
async function launchesFor(
  job: Job,
  checkouts: Checkout[],
  chosen: Checkout | undefined,
  [first = "", ...rest]: string[],
): Promise<Launch[]> {
  const service = rest.length === 0 ? servicesOf(job, checkouts).find(({ name }) => name === first) : undefined;
  if (service) {
    await makeWayFor(job, service);
    return [await service.prepare()];
  }
  if (first === "tests") {
    const checks = (chosen ? [chosen] : checkouts).flatMap((checkout) =>
      (job.ticket.options.checks ?? checkout.repo.commands.checks).map((check) => ({ checkout, check })),
    );
    if (checks.length === 0)
      throw badUsage("no_checks", `${nameOf(job)} has no checks.`, 'Set "checks" in the overlay.');
    return Promise.all(
      checks.map(({ checkout, check }) =>
        launchOf(job, siteOf(checkout), shell([check, ...rest.map(shellWord)].join(" "))),
      ),
    );
  }
  const where = chosen ?? (checkouts.length === 1 ? checkouts[0] : undefined);
  if (!where)
    throw badUsage(
      "bad_usage",
      `${nameOf(job)} has several repositories.`,
      "Choose one with --repo NAME, or run this inside it.",
    );
  const cwd = checkoutHere(job, checkouts, undefined) === where ? job.context.cwd : where.worktree.path;
  const argv = rest.length > 0 ? ["/usr/bin/env", "--", first, ...rest] : shell(first);
  // A person's shell or debugger needs their terminal and their files.
  const isTheirOwn =
    job.context.actor === "person" && job.settings.sandbox !== "required" && !job.ticket.text.fromStranger;
  return [await (isTheirOwn ? bareLaunchOf : launchOf)(job, { repo: where.repo, cwd }, argv)];
}

export const command = defineCommand({
  details:
    "t3 run api runs that service in the foreground, t3 run tests runs the checks, and t3 run -- psql runs anything else. Each gets the ticket's variables, and none of your tokens. Services and checks run in the sandbox.",
  needs: "work",
  input: z.object({
    what: z.array(z.string()).min(1).describe("A service, tests, or a command"),
    ticket: ticketOrHere,
    repo: z.string().optional().describe("The repository; by default the one that you are in"),
  }),
  positional: ["what"],
  output: z.object({ ticket: z.string() }),

  async run({ what, ticket, repo }, context) {
    const job = await jobHere(context, ticket);
    const checkouts = await openWorkspace(job, { anyBranch: true });
    await noteUse(job);
    for (const launch of await launchesFor(job, checkouts, checkoutHere(job, checkouts, repo), what)) {
      // What a person's own command makes is their work, as an agent's would be.
      const code = await watching(job, checkouts, "agent", () => runInForeground(job, launch));
      if (code !== 0)
        throw failed(
          "command_failed",
          `${what.join(" ")} ended with exit code ${code} in ${launch.cwd}.`,
          "See its output above.",
        );
    }
    return done({ ticket: nameOf(job) });
  },

  render: () => "",
});
