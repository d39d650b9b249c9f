import { existsSync } from "node:fs";
import { maintainerSchema } from "../../core/maintainer.js";
import { badUsage, messageOf } from "../../core/problems.js";
import type { Context } from "../../runtime/context.js";
import { readSettings } from "../../runtime/settings.js";
import { listMaintained, listSightings } from "../../store/triages.js";
import { replaceFile } from "../files.js";
import { configFile, type Enrolled, enrolledHere, isSwitchedOn, openMaintained, requireOn } from "./repos.js";
import { markStart, withoutTickets } from "./sightings.js";

const defaults = maintainerSchema.parse({});

const TEMPLATE = `{
  "enabled": true,
  // Take only issues with one of these labels (any, if empty), and none with one of those.
  "labels": { "allow": [], "deny": ["wontfix", "discussion"] },
  "ignoreAuthors": [],
  // Also take the issues that were open before the maintainer started.
  "backlog": false,
  // Counted across all repositories. An issue is open until you accept or reject it.
  "maxOpenAtOnce": ${defaults.maxOpenAtOnce},
  "maxNewThreadsPerHour": ${defaults.maxNewThreadsPerHour},
  "maxUsdPerIssue": ${defaults.maxUsdPerIssue},
  "maxUsdPerDay": ${defaults.maxUsdPerDay},
  // Push an easy issue's branch as a draft pull request. Your CI then runs that code.
  "openDraftPr": false
}
`;

/** Gives the current repository its file. What is open now becomes the backlog. */
export async function enrol(context: Context) {
  const enrolled = await enrolledHere(context);
  const file = configFile(enrolled.path);
  if (existsSync(file))
    throw badUsage("config_exists", `${file} exists already.`, "Edit it, and check it with t3 maintainer status");
  const maintained = await openMaintained(context, enrolled, defaults);
  const open = await withoutTickets(context.store, maintained.page, await maintained.forge.listIssues());
  await markStart(context, maintained, open);
  replaceFile(file, TEMPLATE, 0o644);
  return { file, backlog: open.length, enabled: await isSwitchedOn(context, enrolled.overlay.id) };
}

async function whyOff(context: Context, { overlay, path }: Enrolled): Promise<string | undefined> {
  const settings = await readSettings(context, overlay.id);
  try {
    requireOn(settings, path);
    return undefined;
  } catch (error) {
    return messageOf(error);
  }
}

/** Whether a repository is on, and how its last poll went. */
export async function describeEnrolment(context: Context, enrolled: Enrolled) {
  const { name, path } = enrolled;
  const row = (await listMaintained(context.store)).find((known) => known.path === path);
  const sightings = row?.page ? await listSightings(context.store, row.page) : [];
  const off = await whyOff(context, enrolled);
  return {
    repo: name,
    path,
    on: !off,
    problem: off ?? row?.problem ?? null,
    polled_at: row?.polled_at ?? null,
    passed_over: sightings.filter(({ code }) => code !== "closed").length,
  };
}
