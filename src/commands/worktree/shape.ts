import * as z from "zod";
import { done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import type { Job } from "../../workflows/job.js";
import { jobHere } from "../../workflows/workspace/here.js";
import { readWorkspace, renderWorkspace, ticketOrHere, workspaceShape } from "../workspace/shape.js";

/** A command that does one step to a ticket's workspace, and then shows it. */
export const workspaceStep = (details: string, step: (job: Job) => Promise<unknown>) =>
  defineCommand({
    details,
    needs: "work",
    input: z.object({ ticket: ticketOrHere }),
    positional: ["ticket"],
    output: workspaceShape,
    async run({ ticket }, context) {
      const job = await jobHere(context, ticket);
      await step(job);
      return done(await readWorkspace(context, job.ticket.id));
    },
    render: renderWorkspace,
  });
