import * as z from "zod";
import { done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { ticketHere } from "../../workflows/tickets/find.js";
import { readWorkspace, renderWorkspace, ticketOrHere, workspaceShape } from "../workspace/shape.js";

export const command = defineCommand({
  needs: "read",
  input: z.object({ ticket: ticketOrHere }),
  positional: ["ticket"],
  output: workspaceShape,
  run: async ({ ticket }, context) => done(await readWorkspace(context, (await ticketHere(context, ticket)).id)),
  render: renderWorkspace,
});
