import * as z from "zod";
import { done, exitCodes, exitMeanings } from "../core/problems.js";
import { defineCommand } from "../runtime/command.js";
import { registry } from "./registry.js";

const jsonSchema = z.record(z.string(), z.unknown());

export const command = defineCommand({
  needs: "read",
  input: z.object({}),
  output: z.object({
    exit_codes: z.record(z.string(), z.string()),
    commands: z.array(
      z.object({
        name: z.string(),
        summary: z.string(),
        needs: z.string(),
        positional: z.array(z.string()),
        input: jsonSchema,
        output: jsonSchema,
        exit_codes: z.array(z.int()),
        own_exits: z.array(z.object({ exit: z.int(), code: z.string(), meaning: z.string() })),
      }),
    ),
  }),

  async run() {
    const commands = [...registry].map(async ([name, { summary, load }]) => {
      const { needs, positional = [], input, output, exits = [] } = await load();
      const canWait = output instanceof z.ZodObject && "waiting" in output.shape && needs !== "read";
      return {
        name,
        summary,
        needs,
        positional: [...positional],
        input: z.toJSONSchema(input, { io: "input" }),
        output: z.toJSONSchema(output),
        exit_codes: [
          ...Object.values(exitCodes).filter((code) => canWait || code !== exitCodes.waiting),
          ...exits.map(({ exit }) => exit),
        ],
        own_exits: [...exits],
      };
    });
    return done({ exit_codes: exitMeanings, commands: await Promise.all(commands) });
  },

  render: ({ commands }, { table }) =>
    table(
      commands.map(({ name, needs, summary }) => [name, needs, summary]),
      ["command", "needs", "summary"],
    ),
});
