import * as z from "zod";
import { done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { updateLoop } from "../../store/loops.js";
import { toLoopName } from "../../workflows/worker/loops.js";

export const switchLoop = (enabled: boolean) =>
  defineCommand({
    needs: "configure",
    input: z.object({ name: z.string().describe("The loop, as t3 loops list names it") }),
    positional: ["name"],
    output: z.object({ name: z.string(), enabled: z.boolean() }),
    async run(input, { store }) {
      const name = toLoopName(input.name);
      await store.write(async (tx) => {
        await updateLoop(tx, name, () => ({ enabled: Number(enabled) }));
        await tx.log({ kind: "loop.switched", message: `The ${name} loop is ${enabled ? "on" : "off"}` });
        tx.ring();
      });
      return done({ name, enabled });
    },
    render: ({ name }) => `The ${name} loop is ${enabled ? "on" : "off"}.`,
  });
