import * as z from "zod";
import { done } from "../../core/problems.js";
import { count } from "../../core/text.js";
import { defineCommand } from "../../runtime/command.js";
import { importRuns } from "../../workflows/agent/transfer.js";
import { whereInput } from "./inputs.js";

export const command = defineCommand({
  needs: "erase",
  input: z.object({ file: z.string().min(1).describe("What t3 agent export wrote"), ...whereInput.shape }),
  positional: ["file"],
  output: z.object({ imported: z.array(z.int()).describe("The new runs' numbers"), skipped: z.int() }),
  run: async (input, context) => done(await importRuns(context, input, input.file)),
  render: ({ imported, skipped }) =>
    `Imported ${count(imported.length, "run")}, and skipped ${skipped} that the store has already.`,
});
