import * as z from "zod";
import { overlaySchema } from "../core/overlay.js";
import { done } from "../core/problems.js";
import { defineCommand } from "../runtime/command.js";
import { expandPath } from "../workflows/files.js";
import { scaffoldOverlay } from "../workflows/projects/scaffold.js";

export const command = defineCommand({
  details: "It starts from the repository that you are in, and is registered at once. It needs no install or build.",
  needs: "configure",
  input: z.object({
    name: overlaySchema.shape.name.describe("The overlay's name"),
    dir: z.string().min(1).describe("A new or empty folder"),
  }),
  positional: ["name", "dir"],
  output: z.object({ name: z.string(), file: z.string(), files: z.array(z.string()) }),
  run: async ({ name, dir }, context) =>
    done({ name, ...(await scaffoldOverlay(context, name, expandPath(dir, context.cwd, context.userHome))) }),
  render: ({ name, file }) =>
    `Wrote and registered ${file}\nTry it with t3 ${name} hello, and check it with t3 ${name} doctor`,
});
