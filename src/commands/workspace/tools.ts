import * as z from "zod";
import { done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { readConfig } from "../../workflows/agent/config-file.js";
import { whereInput } from "../agent/inputs.js";

export const command = defineCommand({
  needs: "read",
  input: whereInput,
  output: z.array(
    z.object({
      name: z.string(),
      description: z.string(),
      destructive: z.boolean(),
      input_schema: z.record(z.string(), z.unknown()),
    }),
  ),
  async run(input, context) {
    // Every root has the same tools, but one that is not there is a mistake.
    await readConfig(context, input);
    const { tools } = await context.adapters.agent();
    return done(
      tools.map(({ name, description, effect, schema }) => ({
        name,
        description,
        destructive: effect === "write" || effect === "shell",
        input_schema: schema,
      })),
    );
  },
  render: (tools, { table }) =>
    table(
      tools.map(({ name, destructive, description }) => [name, destructive ? "destructive" : "reads", description]),
    ),
});
