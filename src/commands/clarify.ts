import * as z from "zod";
import { clarify } from "../core/clarify.js";
import { done } from "../core/problems.js";
import { defineCommand } from "../runtime/command.js";
import { readConfig } from "../workflows/agent/config-file.js";
import { taskInput, whereInput } from "./agent/inputs.js";
import { clarityShape, describeClarity, renderClarity } from "./agent/outcome.js";
import { lines } from "./shapes.js";

export const command = defineCommand({
  needs: "read",
  input: z.object({ task: taskInput, ...whereInput.shape }),
  positional: ["task"],
  output: clarityShape,
  async run(input, context) {
    // No default bears on the score, but a config file or profile that is wrong is wrong for every command.
    await readConfig(context, input);
    return done(describeClarity(clarify(input.task)));
  },
  render: (clarity) => lines(renderClarity(clarity), clarity.question),
});
