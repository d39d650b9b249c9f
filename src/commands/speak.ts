import * as z from "zod";
import { done } from "../core/problems.js";
import { defineCommand } from "../runtime/command.js";
import { speak } from "../workflows/speak.js";

export const command = defineCommand({
  details: "It does nothing until the speak setting is true. It uses say on macOS, and espeak-ng elsewhere.",
  needs: "work",
  input: z.object({ text: z.array(z.string()).min(1).describe("What to say") }),
  positional: ["text"],
  output: z.object({ spoken: z.boolean() }),
  run: async ({ text }, context) => done({ spoken: await speak(context, text.join(" ")) }),
  render: ({ spoken }) => (spoken ? "" : "Speech is off. t3 config set speak true turns it on."),
});
