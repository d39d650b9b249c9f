import * as z from "zod";
import { defineCommand } from "../../runtime/command.js";
import { smoke } from "../../workflows/agent/models.js";
import { modelInput, providerInput, whereInput } from "../agent/inputs.js";
import { lines, renderWaiting, waitingShape } from "../shapes.js";

export const command = defineCommand({
  needs: "work",
  input: z.object({
    provider: providerInput,
    prompt: z.string().trim().min(1).default("Reply with exactly: ok").describe("What to send"),
    model: modelInput,
    ...whereInput.shape,
  }),
  positional: ["provider"],
  output: z.object({
    model: z.string(),
    reply: z.string().nullable(),
    cost_usd: z.number(),
    waiting: waitingShape.nullable(),
  }),
  async run(input, context) {
    const value = await smoke(context, input, input.prompt);
    return { status: value.waiting ? "waiting" : "done", value };
  },
  render: ({ reply, waiting }, layout) => lines(reply, waiting && renderWaiting(waiting, layout)),
});
