import * as z from "zod";
import { done } from "../../core/problems.js";
import { count } from "../../core/text.js";
import { defineCommand } from "../../runtime/command.js";
import { enrol } from "../../workflows/maintainer/enrol.js";
import { lines } from "../shapes.js";

export const command = defineCommand({
  details: "Issues that are open now become the backlog, which is left alone unless you ask for it.",
  needs: "configure",
  input: z.object({}),
  output: z.object({ file: z.string(), backlog: z.int(), enabled: z.boolean() }),
  run: async (_input, context) => done(await enrol(context)),
  render: ({ file, backlog, enabled }) =>
    lines(
      `Wrote ${file}`,
      backlog > 0 && `The backlog has ${count(backlog, "issue")}. t3 maintainer work N takes one.`,
      enabled
        ? "The worker, or t3 maintainer tick, takes new issues."
        : "It stays off until you run t3 config set maintainer_enabled true",
    ),
});
