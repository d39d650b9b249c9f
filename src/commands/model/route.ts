import * as z from "zod";
import { done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { chooseModel, survey } from "../../workflows/agent/models.js";
import { modelInput, providerInput, taskInput, whereInput } from "../agent/inputs.js";

export const command = defineCommand({
  needs: "read",
  input: z.object({
    task: taskInput,
    provider: providerInput.optional().describe("By default the config file's"),
    model: modelInput,
    ...whereInput.shape,
  }),
  positional: ["task"],
  output: z.object({ category: z.string().nullable(), provider: z.string(), model: z.string().nullable() }),
  async run(input, context) {
    const { category, provider, model = null } = chooseModel(context, await survey(context, input), input, input.task);
    return done({ category, provider, model });
  },
  render: ({ category, provider, model }) => `${category ?? "any task"}: ${provider}/${model ?? ""}`,
});
