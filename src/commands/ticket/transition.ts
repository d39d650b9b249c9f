import * as z from "zod";
import { movesFrom, movesOf } from "../../core/machines/machine.js";
import { pullRequestMachine } from "../../core/machines/pull-request.js";
import { ticketMachine } from "../../core/machines/ticket.js";
import { badUsage } from "../../core/problems.js";
import { suggest } from "../../core/suggest.js";
import { defineCommand } from "../../runtime/command.js";
import type { Parked } from "../../runtime/scheduler.js";
import type { Job } from "../../workflows/job.js";
import { jobFor } from "../../workflows/job.js";
import { moveByHand } from "../../workflows/tickets/by-hand.js";
import { findTicket } from "../../workflows/tickets/find.js";
import { movePullByHand, moveTaskByHand, taskMovesByHand } from "../../workflows/tickets/parts-by-hand.js";
import { lines, readStanding, renderWaiting, standingShape, ticketInput, wordsInput } from "../shapes.js";

type Mover = (job: Job, flags: { note?: string | undefined; repo?: string | undefined }) => Promise<Parked | void>;

const spelled = <Move extends string>(prefix: string, moves: readonly Move[], mover: (move: Move) => Mover) =>
  moves.map((move) => [prefix + move, mover(move)] as const);

// prettier-ignore
const movers = new Map([
  ...spelled("", movesOf(ticketMachine), (move) => (job, { note }) => moveByHand(job, move, note)),
  ...spelled("pr:", movesOf(pullRequestMachine), (move) => (job, { repo }) => movePullByHand(job, move, repo)),
  ...spelled("task:", taskMovesByHand, (move) => (job) => moveTaskByHand(job, move)),
]);

export const command = defineCommand({
  details: `For a phase that you do yourself. t3 does the move's mechanical part and asks for the usual evidence: start makes the workspace, test runs the checks, review records your approval of the head, ship opens the pull request, and mark_merged asks the forge. The moves are: ${[...movers.keys()].join(", ")}.`,
  needs: "steer",
  input: z.object({
    ticket: ticketInput,
    move: z.string().describe("A move of the ticket, of its pull request (pr:MOVE) or of its task (task:MOVE)"),
    note: wordsInput.optional().describe("The plan, your review, the feedback for rework or reopen, or a lesson"),
    repo: z.string().optional().describe("Whose pull request to move, when there are several"),
  }),
  positional: ["ticket", "move"],
  output: standingShape,

  async run(input, context) {
    const ticket = await findTicket(context, input.ticket);
    const move = input.move.replaceAll("-", "_");
    const mover = movers.get(move);
    if (!mover) {
      const legal = `From ${ticket.state}, the moves are: ${movesFrom(ticketMachine, ticket.state).join(", ")}.`;
      throw badUsage("unknown_move", `There is no move ${input.move}.`, suggest(move, [...movers.keys()], legal));
    }
    const parked = await mover(await jobFor(context, ticket), input);
    return { status: parked ? "waiting" : "done", value: await readStanding(context, ticket.id, parked?.waiting) };
  },

  resume: (input) => input,
  render: ({ ticket, state, pull_requests, waiting }, layout) =>
    lines(
      `${layout.strong(ticket)} is ${layout.state(state)}.`,
      ...pull_requests.map((pull) => `${pull.url} is ${layout.state(pull.state)}.`),
      waiting && renderWaiting(waiting, layout),
    ),
});
