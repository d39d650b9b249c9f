import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import * as z from "zod";
import { overlaySchema } from "../core/overlay.js";
import { hostedKinds } from "../core/ports/forge.js";
import { badUsage, done } from "../core/problems.js";
import { defineCommand } from "../runtime/command.js";
import { expandPath } from "../workflows/files.js";
import { checkOverlay } from "../workflows/projects/overlay-file.js";
import { requirePlace } from "../workflows/projects/overlays.js";
import { openProject, type Repo } from "../workflows/projects/project.js";
import { registerOverlay } from "../workflows/projects/register.js";
import { listRegistrations } from "../workflows/projects/registrations.js";

function overlayText(name: string, { config, commands, hosting }: Repo): string {
  const json = (value: unknown) => JSON.stringify(value, null, 1).replace(/\n */g, " ");
  const forge = hosting.kind === "hosted" ? `\n      "forge": ${json(hosting.forge)},` : "";
  return `{
  "name": ${json(name)},
  "repos": [
    {
      "name": ${json(config.name)},
      "path": ${json(config.path)},${forge}
      // Run once in each new worktree, and again when its dependencies change.
      "setup": ${json(commands.setup)},
      // All must pass before the review.
      "checks": ${json(commands.checks)},
      // Only when this is false may a pull request merge with no CI check.
      "ci": ${config.ci}
    }
  ]
}
`;
}

export const command = defineCommand({
  details: "The overlay goes into t3's own folder unless you give --output, so your repository is left alone.",
  needs: "configure",
  input: z.object({
    name: overlaySchema.shape.name.optional().describe("The overlay's name; by default the repository's"),
    forge: z.enum(hostedKinds).optional().describe("The kind of forge, when the remote does not tell"),
    url: z.string().optional().describe("The forge's web address, when the remote does not tell"),
    check: z.array(z.string()).optional().describe("A shell command that must pass, in place of those detected"),
    no_ci: z.boolean().default(false).describe("Declare that pull requests get no CI checks"),
    output: z.string().optional().describe("Where to write the overlay"),
  }),
  output: z.object({ name: z.string(), file: z.string(), text: z.string() }),

  async run({ forge, url, check, no_ci, output, ...input }, context) {
    const { overlay: found } = await requirePlace(context);
    const name = input.name ?? found.name;
    const registered = (await listRegistrations(context)).find((row) => row.name === found.id || row.name === name);
    const file =
      registered?.file ??
      expandPath(output ?? join(context.home, "overlays", `${name}.jsonc`), context.cwd, context.userHome);
    if (registered || existsSync(file))
      throw badUsage(
        "overlay_exists",
        `There is already an overlay at ${file}.`,
        "Edit it, or choose another --name or --output.",
      );
    if (url && !forge) throw badUsage("bad_usage", "--url needs --forge.", "t3 init --help");

    const repos = found.repos.map((repo) => ({
      ...repo,
      checks: check,
      ci: !no_ci,
      forge: forge && { kind: forge, url },
    }));
    const overlay = checkOverlay({ name, repos }, file, context.userHome);
    const text = (await openProject(context, overlay)).repos.map((repo) => overlayText(name, repo)).join("");
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text);
    await registerOverlay(context, overlay, file);
    return done({ name, file, text });
  },

  render: ({ name, file, text }, { faint }) => `${faint(text)}\nRegistered ${name}. Edit it at ${file}`,
});
