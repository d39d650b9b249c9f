import * as z from "zod";
import { done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { listMemories } from "../../store/memories.js";
import { findScope } from "../../workflows/agent/workplace.js";
import { toJsonLines } from "../../workflows/json-lines.js";
import { whereInput } from "../agent/inputs.js";
import { describeMemory, memoryShape } from "./shape.js";

export const command = defineCommand({
  needs: "read",
  input: whereInput,
  output: z.array(memoryShape),
  run: async (input, context) =>
    done((await listMemories(context.store, await findScope(context, input))).reverse().map(describeMemory)),
  escapesItself: true,
  render: toJsonLines,
});
