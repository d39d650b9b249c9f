import type { Equipment } from "../../core/ports/agent.js";
import type { RunRequest } from "../../core/ports/runner.js";
import { storedJournals } from "../../store/journals.js";
import { createGatekeeper, executorFor, type Terms } from "../agent/gatekeeper.js";
import { limitsOf } from "../agent/limits.js";
import type { Job } from "../job.js";
import type { Checkout } from "../workspace/checkout.js";
import { ticketConfinement } from "../workspace/confinement.js";
import { findSandbox } from "../workspace/sandbox.js";

/** Sets the built-in agent up for one phase. Nobody is taken to be watching, since a worker may take over at any step. */
export function equip(
  job: Job,
  checkouts: readonly Checkout[],
  run: number,
  { cwd, access }: Pick<RunRequest, "cwd" | "access">,
): Equipment {
  const { context, settings, ticket } = job;
  const terms: Terms = {
    run,
    asker: ticket,
    mode: access === "write" ? "allow" : "read-only",
    unattended: true,
    fromStranger: ticket.text.fromStranger,
    sandbox: () => findSandbox(context, settings),
    confinement: () => ticketConfinement(job, [cwd]),
    declaredCommands: async () =>
      checkouts.flatMap(({ repo: { name, commands } }) =>
        [...commands.setup, ...(ticket.options.checks ?? commands.checks)].map((command) =>
          checkouts.length > 1 ? `cd ${name} && ${command}` : command,
        ),
      ),
  };
  return {
    ...createGatekeeper(context, terms),
    execute: executorFor(context, terms),
    journals: storedJournals(context.store.as("agent"), run),
    limits: limitsOf(settings),
  };
}
