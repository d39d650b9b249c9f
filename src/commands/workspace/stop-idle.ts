import * as z from "zod";
import { done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { jobFor, nameOf } from "../../workflows/job.js";
import { stopIfIdle } from "../../workflows/services/idle.js";
import { findTicket } from "../../workflows/tickets/find.js";
import { ticketsWithWorkspaces } from "../../workflows/workspace/inventory.js";
import { namedOverlay } from "../shapes.js";

export const command = defineCommand({
  details: "Each stack runs this by itself once idle_stop_minutes have passed.",
  needs: "work",
  input: z.object({ ticket: z.string().optional().describe("Only this ticket") }),
  positional: ["ticket"],
  output: z.object({ stopped: z.array(z.string()) }),
  async run(input, context) {
    const stopped = [];
    const tickets = input.ticket
      ? [await findTicket(context, input.ticket)]
      : await ticketsWithWorkspaces(context, await namedOverlay(context));
    for (const ticket of tickets) if (await stopIfIdle(await jobFor(context, ticket))) stopped.push(nameOf({ ticket }));
    return done({ stopped });
  },
  render: ({ stopped }) =>
    stopped.length > 0 ? `Stopped the services of ${stopped.join(", ")}.` : "No stack is idle.",
});
