import * as z from "zod";
import { done } from "../core/problems.js";
import { skillOfPhase, type SkillPhase } from "../core/skills.js";
import { defineCommand } from "../runtime/command.js";
import { openClaude } from "../workflows/plugin/launch.js";
import { ticketIfAny } from "../workflows/plugin/situation.js";
import { wordsInput } from "./shapes.js";
import { ticketOrHere } from "./workspace/shape.js";

const phases = Object.keys(skillOfPhase) as SkillPhase[];

export const command = defineCommand({
  details:
    "This is your own Claude Code, with your settings and no sandbox of t3's. It starts in the ticket's workspace, engaged, with the ticket, the phase's skills and the overlay's loaded.",
  needs: "steer",
  input: z.object({
    ticket: ticketOrHere,
    phase: z
      .enum(phases)
      .optional()
      .describe(
        "Such as planning, coding, testing, reviewing or shipping. By default, the one that the ticket's state calls for",
      ),
    prompt: wordsInput.optional().describe("Your first message"),
  }),
  positional: ["ticket"],
  output: z.object({ conversation: z.string(), phase: z.string(), skills: z.array(z.string()) }),

  run: async ({ ticket, phase, prompt }, context) =>
    done(await openClaude(context, { ticket: await ticketIfAny(context, ticket), phase, prompt })),

  render: () => "",
});
