import * as z from "zod";
import { done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { readOverlayFile } from "../../workflows/projects/overlay-file.js";
import { locateOverlay } from "../../workflows/projects/overlay-packages.js";
import { openProject } from "../../workflows/projects/project.js";
import { noteSharedRepos, registerOverlay } from "../../workflows/projects/register.js";

export const command = defineCommand({
  details: "The file stays where it is, and is read afresh by every command.",
  needs: "configure",
  input: z.object({
    path: z.string().min(1).describe("A JSONC or TypeScript file, its folder, or an installed package"),
  }),
  positional: ["path"],
  output: z.object({ name: z.string(), file: z.string(), repos: z.array(z.string()) }),
  async run({ path }, context) {
    const file = locateOverlay(context, path);
    const overlay = await readOverlayFile(context, file);
    await openProject(context, overlay);
    await registerOverlay(context, overlay, file);
    await noteSharedRepos(context, overlay);
    return done({ name: overlay.name, file, repos: overlay.repos.map(({ name }) => name) });
  },
  render: ({ name, repos }) => `Registered ${name}, with ${repos.join(", ")}.`,
});
