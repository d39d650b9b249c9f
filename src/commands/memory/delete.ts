import { done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { findScope } from "../../workflows/agent/workplace.js";
import { forget } from "../../workflows/memory/memories.js";
import { describeMemory, memoryIdInput, memoryShape } from "./shape.js";

export const command = defineCommand({
  needs: "erase",
  input: memoryIdInput,
  positional: ["memory_id"],
  output: memoryShape,
  run: async (input, context) =>
    done(describeMemory(await forget(context, await findScope(context, input), input.memory_id))),
  render: ({ content }) => `Deleted: ${content}`,
});
