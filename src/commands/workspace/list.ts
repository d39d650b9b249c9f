import * as z from "zod";
import { done } from "../../core/problems.js";
import { clip } from "../../core/text.js";
import { defineCommand } from "../../runtime/command.js";
import { ticketsWithWorkspaces } from "../../workflows/workspace/inventory.js";
import { namedOverlay } from "../shapes.js";
import { readWorkspace, workspaceShape } from "./shape.js";

export const command = defineCommand({
  needs: "read",
  input: z.object({}),
  output: z.array(workspaceShape),
  async run(_input, context) {
    const tickets = await ticketsWithWorkspaces(context, await namedOverlay(context));
    return done(await Promise.all(tickets.map(({ id }) => readWorkspace(context, id))));
  },
  render(workspaces, { table }) {
    const rows = workspaces.map(({ ticket, title, worktrees, services, dir }) => [
      ticket,
      clip(title, 40),
      worktrees.map(({ repo }) => repo).join(", "),
      services.flatMap(({ running, url, name }) => (running ? (url ?? name) : [])).join(" "),
      dir,
    ]);
    return rows.length > 0 ? table(rows, ["ticket", "title", "repos", "running", "directory"]) : "No workspaces.";
  },
});
