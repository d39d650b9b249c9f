import * as z from "zod";
import { isMove, movesFrom } from "../../core/machines/machine.js";
import { ticketMachine } from "../../core/machines/ticket.js";
import { badUsage } from "../../core/problems.js";
import { suggest } from "../../core/suggest.js";
import { defineCommand } from "../../runtime/command.js";
import { moveByHand } from "../../workflows/tickets/by-hand.js";
import { findTicket } from "../../workflows/tickets/find.js";
import { jobFor } from "../../workflows/tickets/steer.js";
import { lines, readStanding, renderWaiting, standingShape, ticketInput, wordsInput } from "../shapes.js";

export const command = defineCommand({
  details:
    "For a phase that you do yourself. t3 does the move's mechanical part and asks for the usual evidence: start makes the workspace, test runs the checks, review records your approval of the head, ship opens the pull request, and mark_merged asks the forge.",
  needs: "steer",
  input: z.object({
    ticket: ticketInput,
    move: z.string().describe(`One of: ${Object.keys(ticketMachine.moves).join(", ")}`),
    note: wordsInput.optional().describe("The plan, your review, the feedback for rework or reopen, or a lesson"),
  }),
  positional: ["ticket", "move"],
  output: standingShape,

  async run({ move: typed, note, ...input }, context) {
    const ticket = await findTicket(context, input.ticket);
    const move = typed.replaceAll("-", "_");
    if (!isMove(ticketMachine, move)) {
      const legal = `From ${ticket.state}, the moves are: ${movesFrom(ticketMachine, ticket.state).join(", ")}.`;
      throw badUsage(
        "unknown_move",
        `There is no move ${typed}.`,
        suggest(move, Object.keys(ticketMachine.moves), legal),
      );
    }
    const parked = await moveByHand(await jobFor(context, ticket), move, note);
    return { status: parked ? "waiting" : "done", value: await readStanding(context, ticket.id, parked?.waiting) };
  },

  resume: (input) => input,
  render: ({ ticket, state, waiting }, layout) =>
    lines(`${layout.strong(ticket)} is ${layout.state(state)}.`, waiting && renderWaiting(waiting, layout)),
});
