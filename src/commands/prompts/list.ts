import * as z from "zod";
import { done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { listPrompts } from "../../store/prompts.js";
import { describePrompt, promptShape, showParameters } from "./shape.js";

export const command = defineCommand({
  needs: "read",
  input: z.object({}),
  output: z.array(promptShape),
  run: async (_input, { store }) => done((await listPrompts(store)).map(describePrompt)),
  render: (prompts, { table }) =>
    prompts.length === 0
      ? "No prompts yet. Write one in t3 admin, or with t3 prompts save NAME TEMPLATE."
      : table(
          prompts.map((row) => [row.name, String(row.version), showParameters(row.parameters), row.description]),
          ["name", "version", "parameters", "description"],
        ),
});
