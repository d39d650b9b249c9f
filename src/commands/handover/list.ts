import * as z from "zod";
import { done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { waitingHandovers } from "../../workflows/plugin/handovers.js";
import { describeHandover, handoverShape } from "./shape.js";

export const command = defineCommand({
  needs: "read",
  input: z.object({}),
  output: z.array(handoverShape),
  run: async (_input, context) => done((await waitingHandovers(context)).map(describeHandover)),
  render: (handovers, { table, time }) =>
    handovers.length > 0
      ? table(
          handovers.map(({ id, kind, place, to, created_at }) => [String(id), kind, time(created_at), to ?? place]),
          ["ID", "KIND", "LEFT", "FOR"],
        )
      : "No handover waits.",
});
