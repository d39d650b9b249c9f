import * as z from "zod";
import { done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { searchMemories } from "../../store/memories.js";
import { findScope } from "../../workflows/agent/workplace.js";
import { limitInput, whereInput } from "../agent/inputs.js";
import { describeMemory, memoryShape, renderMemories } from "./shape.js";

export const command = defineCommand({
  needs: "read",
  input: z.object({
    query: z.array(z.string()).min(1).describe("Words, any of which may match"),
    limit: limitInput,
    ...whereInput.shape,
  }),
  positional: ["query"],
  output: z.array(memoryShape),
  async run(input, context) {
    const { overlay, repo } = await findScope(context, input);
    return done(
      (await searchMemories(context.store, overlay, [repo], input.query.join(" "), input.limit)).map(describeMemory),
    );
  },
  render: renderMemories,
});
