import * as z from "zod";
import { done } from "../core/problems.js";
import { count } from "../core/text.js";
import { defineCommand } from "../runtime/command.js";
import { readSettings, writeSetting } from "../runtime/settings.js";
import { wipLevels } from "../runtime/settings/table.js";
import { writingSlots } from "../workflows/worker/state.js";

export const command = defineCommand({
  details:
    "slow is one ticket at a time, medium two, full four, and boost as many as boost_concurrency. Merging stays one at a time for each base branch.",
  needs: "read",
  alsoNeeds: ({ level }) => (level ? ["configure"] : []),
  input: z.object({
    level: z.enum(wipLevels).optional().describe("slow, medium, full or boost; without it, the current one is shown"),
  }),
  positional: ["level"],
  output: z.object({ wip: z.enum(wipLevels), writing_slots: z.int() }),
  async run({ level }, context) {
    if (level) await writeSetting(context, undefined, "wip", level);
    const settings = await readSettings(context, undefined);
    return done({ wip: settings.wip, writing_slots: writingSlots(settings) });
  },
  render: ({ wip, writing_slots }) => `${wip}: the worker writes ${count(writing_slots, "ticket")} at a time.`,
});
