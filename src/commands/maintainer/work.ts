import { existsSync } from "node:fs";
import * as z from "zod";
import { ticketName } from "../../core/machines/ticket.js";
import { badUsage, done, refused, type Result } from "../../core/problems.js";
import { parseIssueUrl } from "../../core/remotes.js";
import { defineCommand } from "../../runtime/command.js";
import type { Context } from "../../runtime/context.js";
import { findTicketByKey } from "../../store/tickets.js";
import { findTriage } from "../../store/triages.js";
import { enqueueNextStep } from "../../workflows/deliver/steps.js";
import {
  configFile,
  enrolledHere,
  isSwitchedOn,
  openMaintained,
  readConfig,
  switchedOff,
} from "../../workflows/maintainer/repos.js";
import { takeIssue } from "../../workflows/maintainer/take.js";
import { finishWork } from "../../workflows/maintainer/work.js";
import { locateRepo } from "../../workflows/tickets/intake.js";
import { issueKey } from "../../workflows/tickets/reference.js";
import { caseShape, readCase, renderCases } from "./shape.js";

export async function finishOne(context: Context, ticket: number): Promise<Result<z.output<typeof caseShape>>> {
  const problems = await finishWork(context, [ticket]);
  const value = await readCase(context, ticket);
  return problems.length > 0 ? { status: "failed", problems, value } : done(value);
}

async function locate(context: Context, typed: string) {
  const address = parseIssueUrl(typed);
  const number = address?.number ?? Number(/^#?([1-9]\d{0,9})$/.exec(typed)?.[1]);
  if (!number) throw badUsage("bad_ticket", `${typed} is not an issue's number or URL.`, "t3 maintainer work --help");
  const found = address && (await locateRepo(context, address));
  const enrolled = found
    ? { overlay: found.project.overlay, name: found.repo.name, path: found.repo.config.path }
    : await enrolledHere(context);
  if (!(await isSwitchedOn(context, enrolled.overlay.id))) throw switchedOff();
  if (!existsSync(configFile(enrolled.path)))
    throw refused("not_enrolled", `There is no ${configFile(enrolled.path)}.`, "t3 maintainer init");
  const config = readConfig(enrolled.path);
  if (!config.enabled)
    throw refused("maintainer_off", `${configFile(enrolled.path)} says "enabled": false.`, "Change that to true.");
  return {
    number,
    maintained: await openMaintained(context, enrolled, address ? { ...config, repo: undefined } : config),
  };
}

export const command = defineCommand({
  details:
    "Labels, the backlog and the caps on how many are open do not apply. The safety contract and the spend caps do.",
  needs: "steer",
  input: z.object({ issue: z.string().min(1).describe("The issue's number or URL") }),
  positional: ["issue"],
  output: caseShape,

  async run({ issue }, context) {
    const { number, maintained } = await locate(context, issue);
    const known = await findTicketByKey(context.store, issueKey({ page: maintained.page, number }));
    if (known && !(await findTriage(context.store, known.id))) {
      throw refused(
        "has_ticket",
        `Issue ${number} is the ordinary ticket ${ticketName(known.id)}.`,
        `t3 deliver ${ticketName(known.id)}`,
      );
    }
    if (known?.options.unaccepted) await context.store.write((tx) => enqueueNextStep(tx, known.id, context.machine));
    if (known && !known.options.unaccepted) return done(await readCase(context, known.id));
    return finishOne(
      context,
      known?.id ??
        Number(await takeIssue(context, maintained, number, await maintained.forge.listIssues(), { capped: false })),
    );
  },

  render: (found, layout) => renderCases([found], layout),
});
