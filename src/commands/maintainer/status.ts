import * as z from "zod";
import { done } from "../../core/problems.js";
import { dollars } from "../../core/text.js";
import { isoTime } from "../../core/time.js";
import { defineCommand } from "../../runtime/command.js";
import { digestOf, listCases } from "../../workflows/maintainer/digest.js";
import { describeEnrolment } from "../../workflows/maintainer/enrol.js";
import { currentLoad, findEnrolled, isSwitchedOn } from "../../workflows/maintainer/repos.js";
import { lines, namedOverlay } from "../shapes.js";

export const command = defineCommand({
  needs: "read",
  input: z.object({}),
  output: z.object({
    enabled: z.boolean(),
    repos: z.array(
      z.object({
        repo: z.string(),
        path: z.string(),
        on: z.boolean(),
        problem: z.string().nullable(),
        polled_at: z.string().nullable(),
        passed_over: z.int(),
      }),
    ),
    open: z.int(),
    taken_this_hour: z.int(),
    usd_today: z.number(),
    digest: z.string().nullable(),
  }),

  async run(_input, context) {
    const overlay = await namedOverlay(context);
    const { enrolled, problems } = await findEnrolled(context);
    for (const { message } of problems) context.audience.note(message);
    const repos = await Promise.all(enrolled.map((repo) => describeEnrolment(context, repo)));
    const { open, takenThisHour, usdToday } = await currentLoad(context);
    const digest = digestOf(await listCases(context, { overlay })) ?? null;
    return done({
      enabled: await isSwitchedOn(context, overlay),
      repos: repos.map((row) => ({ ...row, polled_at: row.polled_at ? isoTime(row.polled_at) : null })),
      open,
      taken_this_hour: takenThisHour,
      usd_today: usdToday,
      digest,
    });
  },

  render: ({ repos, open, taken_this_hour, usd_today, digest }, { table, state, time }) =>
    repos.length === 0
      ? "No repository has the maintainer. t3 maintainer init gives it to the one that you are in."
      : lines(
          table(
            repos.map((row) => [
              row.repo,
              state(row.on ? "on" : "off"),
              row.polled_at ? time(row.polled_at) : "never",
              String(row.passed_over),
              row.problem ?? "",
            ]),
            ["repo", "", "polled", "passed over"],
          ),
          `${open} open, ${taken_this_hour} taken in the last hour, ${dollars(usd_today)} spent today.`,
          digest,
        ),
});
