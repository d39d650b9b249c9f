import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import * as z from "zod";
import { overlaySchema } from "../core/overlay.js";
import { hostedKinds } from "../core/ports/forge.js";
import { badUsage, done } from "../core/problems.js";
import { defineCommand } from "../runtime/command.js";
import { expandPath } from "../workflows/files.js";
import { amendRepo } from "../workflows/projects/amend.js";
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
  details:
    "The overlay goes into t3's own folder unless you give --output, so your repository is left alone. If the repository is in a JSON overlay already, --forge, --url, --check and --no-ci change its entry there.",
  needs: "configure",
  input: z.object({
    name: overlaySchema.shape.name.optional().describe("The overlay's name; by default the repository's"),
    forge: z.enum(hostedKinds).optional().describe("The kind of forge, when the remote does not tell"),
    url: z.string().optional().describe("The forge's web address, when the remote does not tell"),
    check: z.array(z.string()).optional().describe("A shell command that must pass, in place of those detected"),
    no_ci: z.boolean().default(false).describe("Declare that pull requests get no CI checks"),
    output: z.string().optional().describe("Where to write the overlay"),
  }),
  output: z.object({ name: z.string(), file: z.string(), text: z.string(), amended: z.boolean() }),

  async run({ forge, url, check, no_ci, output, ...input }, context) {
    if (url && !forge) throw badUsage("bad_usage", "--url needs --forge.", "t3 init --help");
    const place = await requirePlace(context);
    const found = place.overlay;
    const name = input.name ?? found.name;
    const registered = (await listRegistrations(context)).find((row) => row.name === found.id || row.name === name);
    const file =
      registered?.file ??
      expandPath(output ?? join(context.home, "overlays", `${name}.jsonc`), context.cwd, context.userHome);
    const exists = (next: string) => badUsage("overlay_exists", `There is already an overlay at ${file}.`, next);
    if (registered?.name === found.id) {
      const changes = Object.entries({
        "forge.kind": forge,
        "forge.url": url,
        checks: check,
        ci: no_ci ? false : undefined,
      })
        .filter(([, value]) => value !== undefined)
        .map(([key, value]) => [key.split("."), value] as const);
      if (changes.length === 0 || input.name || output)
        throw exists("Edit it, or change it with only --forge, --check or --no-ci.");
      return done({ name: found.id, file, text: amendRepo(context, place, file, changes), amended: true });
    }
    if (registered) throw exists("Choose another --name.");
    if (existsSync(file)) throw exists("Register it with t3 overlay add, or choose another --output.");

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
    return done({ name, file, text, amended: false });
  },

  render: ({ name, file, text, amended }, { faint }) =>
    `${faint(text)}\n${amended ? "Changed" : "Registered"} ${name}. Edit it at ${file}`,
});
