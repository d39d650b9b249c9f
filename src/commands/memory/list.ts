import * as z from "zod";
import { done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { listMemories } from "../../store/memories.js";
import { findScope } from "../../workflows/agent/workplace.js";
import { limitInput, whereInput } from "../agent/inputs.js";
import { describeMemory, memoryShape, renderMemories } from "./shape.js";

export const command = defineCommand({
  needs: "read",
  input: z.object({ limit: limitInput, ...whereInput.shape }),
  output: z.array(memoryShape),
  run: async (input, context) =>
    done((await listMemories(context.store, await findScope(context, input), input.limit)).map(describeMemory)),
  render: renderMemories,
});
