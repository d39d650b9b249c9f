import * as z from "zod";
import { badUsage, done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { nameOf } from "../../workflows/job.js";
import { repoNamed } from "../../workflows/projects/project.js";
import { moveWorktrees } from "../../workflows/services/running.js";
import { startServices, stopServices } from "../../workflows/services/stack.js";
import { jobHere } from "../../workflows/workspace/here.js";
import { provisionWorkspace } from "../../workflows/workspace/provision.js";
import { lines } from "../shapes.js";
import { readWorkspace, renderWorkspace, ticketOrHere, workspaceShape } from "../workspace/shape.js";

export const command = defineCommand({
  details: "What the ticket wrote to them is discarded. Services that were running are restarted.",
  needs: "work",
  input: z.object({ ticket: ticketOrHere, repo: z.string().optional().describe("Only this repository's") }),
  positional: ["ticket"],
  output: workspaceShape.extend({
    refreshed: z.array(z.string()).describe("The repositories whose databases are new"),
  }),

  async run({ ticket, repo }, context) {
    const job = await jobHere(context, ticket);
    const names = (repo ? [repoNamed(job.project, repo)] : job.project.repos)
      .filter(({ config }) => config.database)
      .map(({ name }) => name);
    if (names.length === 0)
      throw badUsage("no_database", `${repo ?? nameOf(job)} has no database.`, 'Declare "database" in the overlay.');

    const wereRunning = await stopServices(job);
    const checkouts = await provisionWorkspace(job, { refresh: names });
    await moveWorktrees(job, names, "db_refresh", "its database is new");
    if (wereRunning.length > 0) await startServices(job, checkouts);
    return done({ ...(await readWorkspace(context, job.ticket.id)), refreshed: names });
  },

  render: (workspace, layout) =>
    lines(renderWorkspace(workspace, layout), ...workspace.refreshed.map((repo) => `Made ${repo}'s database anew.`)),
});
