import * as z from "zod";
import { done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { findScope } from "../../workflows/agent/workplace.js";
import { importMemories } from "../../workflows/memory/memories.js";
import { whereInput } from "../agent/inputs.js";

export const command = defineCommand({
  needs: "erase",
  input: z.object({
    file: z.string().min(1).describe('JSON Lines, each with "content" and perhaps "tags" and "created_at"'),
    ...whereInput.shape,
  }),
  positional: ["file"],
  output: z.object({ imported: z.int(), skipped: z.int() }),
  run: async (input, context) => done(await importMemories(context, await findScope(context, input), input.file)),
  render: ({ imported, skipped }) => `Imported ${imported}, and skipped ${skipped} that the store has already.`,
});
