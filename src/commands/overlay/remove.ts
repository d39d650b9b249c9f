import * as z from "zod";
import { done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { unregisterOverlay } from "../../workflows/projects/register.js";

export const command = defineCommand({
  details: "Its tickets and settings are kept, and work again if you add an overlay of the same name.",
  needs: "configure",
  input: z.object({ name: z.string().describe("The overlay's name") }),
  positional: ["name"],
  output: z.object({ name: z.string(), file: z.string() }),
  run: async ({ name }, context) => done(await unregisterOverlay(context, name)),
  render: ({ name, file }) => `Forgot ${name}. Its file is still at ${file}`,
});
