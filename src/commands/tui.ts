import * as z from "zod";
import { defineCommand } from "../runtime/command.js";
import { readConfig } from "../workflows/agent/config-file.js";
import { describeProviders } from "../workflows/agent/models.js";
import { planFlags, providerInput, runFlags } from "./agent/inputs.js";
import { waitingShape } from "./shapes.js";

const input = z.object({
  provider: providerInput.optional().describe("By default the config file's, or one whose key is set"),
  ...planFlags,
  ...runFlags,
  database: z.string().min(1).optional().describe("A graph file for smoke and query"),
});

/** The flags that a session gives to each command that it runs, where that command has them. */
export type SessionFlags = z.output<typeof input>;

export const command = defineCommand({
  details:
    "Type help there for its commands. Ctrl-C stops a run, and Ctrl-D leaves. Piped in, each line is a command, and it exits 1 if any of them failed.",
  needs: "work",
  input,
  output: z.object({
    lines: z.array(z.object({ line: z.string(), exit: z.int() })),
    waiting: waitingShape.nullable().describe("What the last run of piped input still waits for"),
  }),

  async run(flags, context) {
    const config = await readConfig(context, flags);
    async function withKey() {
      const all = await describeProviders(context, flags);
      const keyed = all.filter(({ key_variable }) => context.env[key_variable ?? ""]);
      return (keyed.find(({ model }) => model === config.model) ?? keyed[0])?.name;
    }
    const provider = flags.provider ?? config.provider ?? (await withKey()) ?? "gpt";
    return context.surfaces.tui(context, { ...flags, provider });
  },

  render: () => "",
});
