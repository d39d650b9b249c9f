import * as z from "zod";
import { done } from "../../core/problems.js";
import { qualityGates } from "../../core/quality/gates.js";
import { defineCommand } from "../../runtime/command.js";

export const command = defineCommand({
  needs: "read",
  input: z.object({}),
  output: z.array(z.object({ name: z.string(), about: z.string() })),
  run: async () => done(qualityGates),
  render: (gates, { table }) => table(gates.map(({ name, about }) => [name, about])),
});
