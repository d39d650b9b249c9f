import * as z from "zod";
import { done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { switchLoop, toLoopName } from "../../workflows/worker/loops.js";

export const switchCommand = (enabled: boolean) =>
  defineCommand({
    needs: "configure",
    input: z.object({ name: z.string().describe("The loop, as t3 loops list names it") }),
    positional: ["name"],
    output: z.object({ name: z.string(), enabled: z.boolean() }),
    async run(input, context) {
      const name = toLoopName(input.name);
      await switchLoop(context, name, enabled);
      return done({ name, enabled });
    },
    render: ({ name }) => `The ${name} loop is ${enabled ? "on" : "off"}.`,
  });
