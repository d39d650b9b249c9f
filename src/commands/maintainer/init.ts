import { existsSync } from "node:fs";
import * as z from "zod";
import { badUsage, done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { replaceFile } from "../../workflows/files.js";
import { markStart } from "../../workflows/maintainer/poll.js";
import {
  configFile,
  enrolledHere,
  isSwitchedOn,
  openMaintained,
  readConfig,
} from "../../workflows/maintainer/repos.js";
import { maintainerSchema } from "../../core/maintainer.js";
import { lines } from "../shapes.js";

const TEMPLATE = `{
  "enabled": true,
  // Take only issues with one of these labels (any, if empty), and none with one of those.
  "labels": { "allow": [], "deny": ["wontfix", "discussion"] },
  "ignoreAuthors": [],
  // Also take the issues that were open before the maintainer started.
  "backlog": false,
  // Counted across all repositories. An issue is open until you accept or reject it.
  "maxOpenAtOnce": 3,
  "maxNewThreadsPerHour": 5,
  "maxUsdPerIssue": 5,
  "maxUsdPerDay": 20,
  // Push an easy issue's branch as a draft pull request. Your CI then runs that code.
  "openDraftPr": false
}
`;

export const command = defineCommand({
  details: "Issues that are open now become the backlog, which is left alone unless you ask for it.",
  needs: "configure",
  input: z.object({}),
  output: z.object({ file: z.string(), backlog: z.int(), enabled: z.boolean() }),

  async run(_input, context) {
    const enrolled = await enrolledHere(context);
    const file = configFile(enrolled.path);
    if (existsSync(file))
      throw badUsage("config_exists", `${file} exists already.`, "Edit it, and check it with t3 maintainer status");
    const maintained = await openMaintained(context, enrolled, maintainerSchema.parse({}));
    const open = await maintained.forge.listIssues();
    replaceFile(file, TEMPLATE, 0o644);
    await markStart(context, { ...maintained, config: readConfig(enrolled.path) }, open);
    return done({ file, backlog: open.length, enabled: await isSwitchedOn(context, enrolled.overlay.id) });
  },

  render: ({ file, backlog, enabled }) =>
    lines(
      `Wrote ${file}`,
      backlog > 0 && `${backlog} open issues are the backlog. t3 maintainer work N takes one.`,
      enabled
        ? "The worker, or t3 maintainer tick, takes new issues."
        : "It stays off until you run t3 config set maintainer_enabled true",
    ),
});
