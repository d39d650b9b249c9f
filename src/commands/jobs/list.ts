import * as z from "zod";
import { jobTable } from "../../core/learning/jobs.js";
import { ticketName } from "../../core/machines/ticket.js";
import { done } from "../../core/problems.js";
import { clip, count, oneLine } from "../../core/text.js";
import { isoTime } from "../../core/time.js";
import { defineCommand } from "../../runtime/command.js";
import { readSettings } from "../../runtime/settings.js";
import { reposOfJob, standingOf } from "../../workflows/learning/jobs/schedule.js";
import { requirePlace } from "../../workflows/projects/overlays.js";
import { openProject } from "../../workflows/projects/project.js";

export const command = defineCommand({
  details: "The scheduled_jobs setting names those that the worker runs. Jobs that read issues need a forge.",
  needs: "read",
  input: z.object({}),
  output: z.array(
    z.object({
      name: z.string(),
      repo: z.string(),
      enabled: z.boolean(),
      due: z.boolean(),
      every_days: z.number().nullable(),
      after_merges: z.int().nullable(),
      last_run_at: z.string().nullable(),
      ticket: z.string().nullable().describe("The run that is under way"),
      about: z.string(),
    }),
  ),

  async run(_input, context) {
    const { overlay } = await requirePlace(context);
    const project = await openProject(context, overlay);
    const { scheduled_jobs } = await readSettings(context, overlay.id);
    const rows = jobTable(overlay.jobs).flatMap((job) =>
      reposOfJob(project, job).map(async (repo) => {
        const { lastAt, unfinished, isDue } = await standingOf(context, job, repo);
        return {
          name: job.name,
          repo: repo.name,
          enabled: scheduled_jobs.some((name) => name.replaceAll("-", "_") === job.name),
          due: isDue,
          every_days: job.every_days ?? null,
          after_merges: job.after_merges ?? null,
          last_run_at: lastAt ? isoTime(lastAt) : null,
          ticket: unfinished ? ticketName(unfinished) : null,
          about: job.about ?? clip(oneLine(job.prompt ?? ""), 80),
        };
      }),
    );
    return done(await Promise.all(rows));
  },

  render: (rows, { table, state, time, faint }) =>
    table(
      rows.map(({ name, repo, enabled, due, every_days, after_merges, last_run_at, ticket, about }) => [
        name,
        repo,
        ticket ?? state(!enabled ? "off" : due ? "due" : "on"),
        [every_days && count(every_days, "day"), after_merges && count(after_merges, "merge")]
          .filter(Boolean)
          .join(" or ") || "by hand",
        last_run_at ? time(last_run_at) : "-",
        faint(about),
      ]),
      ["job", "repo", "state", "every", "last run", ""],
    ),
});
