import * as z from "zod";
import { done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { listAccounts, resetBreakers } from "../../store/slack.js";

export const command = defineCommand({
  details: "Mentions from before the reset stay unanswered.",
  needs: "decide",
  input: z.object({}),
  output: z.object({ reset: z.array(z.string()).describe("Why each breaker had tripped") }),
  run: async (_input, { store }) => done({ reset: await resetBreakers(store, await listAccounts(store)) }),
  render: ({ reset }) =>
    reset.map((reason) => `The answerer goes on. It had stopped because ${reason}.`).join("\n") ||
    "No breaker has tripped.",
});
