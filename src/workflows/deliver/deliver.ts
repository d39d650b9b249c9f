import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { inParallel } from "../../core/async.js";
import { allows } from "../../core/machines/machine.js";
import { ticketMachine, ticketName } from "../../core/machines/ticket.js";
import { authorize } from "../../core/permissions.js";
import { type Phase, phases } from "../../core/ports/runner.js";
import { refused, type Waiting } from "../../core/problems.js";
import type { TicketOptions } from "../../core/ticket.js";
import type { Context } from "../../runtime/context.js";
import { drain } from "../../runtime/drain.js";
import { readSettings } from "../../runtime/settings.js";
import type { Ticket } from "../../store/schema.js";
import { cancelTasks, latestTask, taskLost, wakeTasks } from "../../store/tasks.js";
import { moveTicket, readTicket, updateTicket } from "../../store/tickets.js";
import { verifyRepo } from "../projects/project.js";
import { awaitRelease } from "../tickets/activity.js";
import { admit, type Admitted } from "../tickets/intake.js";
import { findSandbox } from "../workspace/sandbox.js";
import { withNeeds } from "../workspace/scope.js";
import { chooseRunner } from "./runners.js";
import { deliveryHandler, enqueueNextStep, nextStep } from "./steps.js";

/** Admits a ticket. A new one is stored only once its forge, its base and its agents are known to work. */
export function admitForDelivery(context: Context, typed: string, options: TicketOptions): Promise<Admitted> {
  return admit(context, typed, async ({ text }, project) => {
    await inParallel(options.repos ? withNeeds(project, options.repos) : project.repos, verifyRepo);
    const settings = await readSettings(context, project.overlay.id);
    const sandbox =
      text.fromStranger || settings.sandbox === "required" ? await findSandbox(context, settings) : undefined;
    const needed: readonly Phase[] =
      options.until === "plan" || (text.fromStranger && !sandbox)
        ? ["plan"]
        : phases.filter((phase) => phase !== "triage" && phase !== "answer" && phase !== "job");
    for (const phase of needed) await chooseRunner(context, settings, { text, options }, phase);
  });
}

function refuseCancelled({ id, state }: Ticket): void {
  if (state !== "ignored") return;
  const name = ticketName(id);
  throw refused("ticket_cancelled", `${name} was cancelled.`, `t3 ticket transition ${name} unignore`);
}

export function refuseUnaccepted({ id, options, state }: Ticket): void {
  if (!options.unaccepted || state === "ignored") return;
  const name = ticketName(id);
  const next = `t3 maintainer accept ${name} makes it yours, and t3 maintainer work ${name} lets the maintainer go on.`;
  throw refused("not_accepted", `${name} is the maintainer's, and nobody has accepted its work.`, next);
}

/** Applies this invocation's flags, lifts any hold, and makes sure that the ticket's next step is due. */
export function queueDelivery(context: Context, id: number, given: TicketOptions): Promise<void> {
  return context.store.write(async (tx) => {
    const ticket = await readTicket(tx, id);
    const { state, hold, options } = ticket;
    const name = ticketName(id);
    refuseCancelled(ticket);
    refuseUnaccepted(ticket);
    if (options.reviewOnly)
      throw refused("not_adopted", `${name} only reviews somebody's pull request.`, `t3 pr adopt ${ticket.source}`);
    if (hold && authorize(context.actor, "steer").answer !== "allow") {
      throw refused("ticket_on_hold", `A person has put ${name} on hold.`, `Ask the user to run t3 deliver ${name}`);
    }
    if (hold) await tx.log({ kind: "remark", ticket: id, message: "Resumed" });

    const agent = given.agent?.default ? given.agent : { ...options.agent, ...given.agent };
    const checks = given.checks ?? options.checks;
    await updateTicket(tx, id, {
      hold: null,
      options: { ...options, agent, checks, until: given.until, repos: given.repos ?? options.repos },
    });
    if (JSON.stringify(checks) !== JSON.stringify(options.checks) && allows(ticketMachine, state, "recheck")) {
      await cancelTasks(tx, id);
      await moveTicket(tx, id, "recheck", "The checks have changed; running them");
    }
    await wakeTasks(tx, id);
    await enqueueNextStep(tx, id, context.machine);
  });
}

/** Takes a queued ticket as far as it can go, and gives what it then waits for. */
export async function deliverNow(
  context: Context,
  { ticket: { id }, project }: Admitted,
  waitSeconds: number,
): Promise<Waiting | undefined> {
  if (context.store.isShared) await (await import("../workspace/rescue.js")).rescueTicket(context, id);
  const waiting = await drain(context, id, deliveryHandler(context, project), waitSeconds * 1000);
  if (waiting) return waiting;

  // Running out of tasks is no success if somebody took them away.
  const ticket = await readTicket(context.store, id);
  // The reply to a declined issue is the one step that sets its own ticket aside.
  const isReply = ticket.options.unaccepted?.stage === "reply";
  if (isReply && (await latestTask(context.store, { ticket_id: id }))?.state === "completed") return undefined;
  refuseCancelled(ticket);
  if (ticket.hold) return awaitRelease(ticket);
  if (nextStep(ticket)) throw taskLost();
  return undefined;
}

/** Hands a queued ticket to a process that outlives this one, and gives the file that it writes to. */
export async function deliverDetached(
  context: Context,
  id: number,
  until: string | undefined,
  waitSeconds: number,
): Promise<string> {
  const logs = join(context.home, "logs");
  mkdirSync(logs, { recursive: true, mode: 0o700 });
  const log = join(logs, `${ticketName(id)}.log`);
  const args = [
    join(context.packageRoot, "bin/t3"),
    "deliver",
    ticketName(id),
    `--wait=${waitSeconds}`,
    ...(until ? [`--until=${until}`] : []),
  ];
  const env = { ...context.env, T3_HOME: context.home };
  await (await context.adapters.processes()).detach({ program: process.execPath, args, cwd: context.home, env }, log);
  return log;
}
