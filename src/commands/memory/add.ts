import * as z from "zod";
import { done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { findScope } from "../../workflows/agent/workplace.js";
import { memoryContent, memoryTags, remember } from "../../workflows/memory/memories.js";
import { whereInput } from "../agent/inputs.js";
import { describeMemory, memoryShape } from "./shape.js";

export const command = defineCommand({
  details:
    "It belongs to this repository, or to this folder outside one. With an overlay named from elsewhere, it belongs to all of that overlay.",
  needs: "work",
  input: z.object({
    content: memoryContent.describe("What to remember"),
    tag: memoryTags.describe("A word to find it by"),
    ...whereInput.shape,
  }),
  positional: ["content"],
  output: memoryShape,
  run: async (input, context) =>
    done(
      describeMemory(
        await remember(context, await findScope(context, input), { content: input.content, tags: input.tag }),
      ),
    ),
  render: ({ memory_id }) => `Saved as memory ${memory_id}.`,
});
