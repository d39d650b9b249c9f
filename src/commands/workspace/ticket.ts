import * as z from "zod";
import { done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { createWorkspace } from "../../workflows/workspace/create.js";
import { ticketInput } from "../shapes.js";
import { readWorkspace, renderWorkspace, workspaceShape } from "./shape.js";

export const command = defineCommand({
  details:
    "It makes the worktrees, copies ignored files, reserves ports, clones databases, writes env files, runs setup, and starts the services. Running it again does only what is missing.",
  needs: "work",
  input: z.object({
    ticket: ticketInput,
    repo: z
      .array(z.string())
      .optional()
      .describe("A repository that the ticket needs, in place of the overlay's rules"),
    no_start: z.boolean().default(false).describe("Leave the services stopped"),
  }),
  positional: ["ticket"],
  output: workspaceShape,
  async run({ ticket, repo, no_start }, context) {
    const job = await createWorkspace(context, ticket, {
      repos: repo?.flatMap((names) => names.split(",")),
      start: !no_start,
    });
    return done(await readWorkspace(context, job.ticket.id));
  },
  render: renderWorkspace,
});
