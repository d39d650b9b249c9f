import * as z from "zod";
import { done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { findScope } from "../../workflows/agent/workplace.js";
import { undoDream } from "../../workflows/learning/dream/dream.js";

export const command = defineCommand({
  details:
    "Run it again to undo the pass before. The daily pass leaves what comes back alone. Tickets that the pass suggested still wait for you.",
  needs: "erase",
  input: z.object({}),
  output: z.object({ dream_id: z.int(), restored: z.int() }),
  async run(_input, context) {
    const { id, data } = await undoDream(context, (await findScope(context, {})).overlay);
    return done({ dream_id: id, restored: data.removed.length });
  },
  render: ({ dream_id, restored }) => `Undid dream ${dream_id}. Memories restored: ${restored}.`,
});
