import { done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { readMemory } from "../../store/memories.js";
import { findScope } from "../../workflows/agent/workplace.js";
import { lines } from "../shapes.js";
import { describeMemory, memoryIdInput, memoryShape } from "./shape.js";

export const command = defineCommand({
  needs: "read",
  input: memoryIdInput,
  positional: ["memory_id"],
  output: memoryShape,
  run: async (input, context) =>
    done(describeMemory(await readMemory(context.store, await findScope(context, input), input.memory_id))),
  render: ({ content, tags, added_by, created_at }, { faint, time }) =>
    lines(content, faint([time(created_at), added_by, ...tags].join(", "))),
});
