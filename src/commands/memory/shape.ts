import * as z from "zod";
import { clip, oneLine } from "../../core/text.js";
import { isoTime } from "../../core/time.js";
import type { Layout } from "../../runtime/command.js";
import type { Memory } from "../../store/memories.js";
import { whereInput } from "../agent/inputs.js";
import { idInput } from "../shapes.js";

export const memoryIdInput = z.object({ memory_id: idInput.describe("The memory's number"), ...whereInput.shape });

export const memoryShape = z.object({
  memory_id: z.int(),
  content: z.string(),
  tags: z.array(z.string()),
  added_by: z.string(),
  created_at: z.string(),
});

type Described = z.output<typeof memoryShape>;

export const describeMemory = ({ id, content, tags, actor, created_at }: Memory): Described => ({
  memory_id: id,
  content,
  tags,
  added_by: actor,
  created_at: isoTime(created_at),
});

export const renderMemories = (memories: readonly Described[], { table }: Layout): string =>
  memories.length === 0
    ? "No memories."
    : table(
        memories.map(({ memory_id, tags, content }) => [
          String(memory_id),
          oneLine(tags.join(", ")),
          clip(oneLine(content), 120),
        ]),
        ["id", "tags", "memory"],
      );
