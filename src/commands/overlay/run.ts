import * as z from "zod";
import { badUsage, done } from "../../core/problems.js";
import { suggest } from "../../core/suggest.js";
import { defineCommand } from "../../runtime/command.js";
import { callHook, runOverlayCommand } from "../../workflows/projects/overlay-code.js";
import { requirePlace } from "../../workflows/projects/overlays.js";

export const command = defineCommand({
  details: "t3 OVERLAY NAME is short for this. With no name, it lists the overlay's commands.",
  // It runs with the user's whole environment.
  needs: "configure",
  input: z.object({
    name: z.string().optional().describe("One of the overlay's own commands"),
    args: z.array(z.string()).default([]).describe("Its arguments; put -- before any flag"),
  }),
  positional: ["name", "args"],
  output: z.object({ output: z.string(), commands: z.array(z.object({ name: z.string(), summary: z.string() })) }),

  async run({ name, args }, context) {
    const { overlay } = await requirePlace(context);
    const commands = Object.entries(overlay.commands).map(([key, { summary }]) => ({ name: key, summary }));
    if (!name)
      return done({
        output: commands.length > 0 ? "" : `${overlay.name} has no commands of its own. t3 --help lists t3's.`,
        commands,
      });
    const run = Object.hasOwn(overlay.commands, name) ? overlay.commands[name]?.run : undefined;
    if (!run) {
      const next = suggest(
        name,
        Object.keys(overlay.commands),
        `t3 --help lists t3's commands, and t3 ${overlay.name} --help the overlay's.`,
      );
      throw badUsage("unknown_command", `There is no command ${name}.`, next);
    }
    if (typeof run !== "string")
      return done({ output: (await callHook(overlay, name, () => run(args))) ?? "", commands: [] });
    await runOverlayCommand(context, run, { cwd: overlay.dir, args, onLine: (line) => context.audience.output(line) });
    return done({ output: "", commands: [] });
  },

  render: ({ output, commands }, { table }) => output || table(commands.map(({ name, summary }) => [name, summary])),
});
