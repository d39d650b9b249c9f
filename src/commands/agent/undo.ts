import * as z from "zod";
import { done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { findRun } from "../../workflows/agent/records.js";
import { undoRun } from "../../workflows/agent/undo.js";
import { runIdInput } from "./inputs.js";

export const command = defineCommand({
  details:
    "It covers the file tools' edits in all the runs of that conversation, and not what commands did. A file that has changed since is kept.",
  needs: "erase",
  input: runIdInput,
  positional: ["run_id"],
  output: z.object({
    files: z.array(z.object({ path: z.string(), outcome: z.enum(["restored", "removed", "unchanged", "kept"]) })),
  }),
  async run(input, context) {
    const files = await undoRun(context, await findRun(context, input, input.run_id));
    const problems = files
      .filter(({ outcome }) => outcome === "kept")
      .map(({ path }) => ({
        code: "file_changed",
        message: `${path} has changed since, and was left alone.`,
        next: `t3 agent show ${input.run_id}`,
      }));
    return problems.length > 0 ? { status: "refused", problems, value: { files } } : done({ files });
  },
  render: ({ files }, { table }) =>
    table(files.map(({ path, outcome }) => [outcome, path])) || "The run edited no file.",
});
