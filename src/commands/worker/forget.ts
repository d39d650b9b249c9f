import * as z from "zod";
import { done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { forgetMachine } from "../../workflows/worker/machines.js";

export const command = defineCommand({
  details: "It stops t3 health from reporting the machine and what was left on it. Nothing there is touched.",
  needs: "configure",
  input: z.object({ machine: z.string().min(1).describe("Its name, as t3 worker status gives it") }),
  positional: ["machine"],
  output: z.object({ machine: z.string() }),
  run: ({ machine }, context) => forgetMachine(context, machine).then(() => done({ machine })),
  render: ({ machine }) => `Forgot ${machine}.`,
});
