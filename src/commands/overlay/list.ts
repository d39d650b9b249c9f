import * as z from "zod";
import { done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { listRegistrations } from "../../workflows/projects/registrations.js";

export const command = defineCommand({
  needs: "read",
  input: z.object({}),
  output: z.array(z.object({ name: z.string(), file: z.string() })),
  run: async (_input, context) => done(await listRegistrations(context)),
  render: (overlays, { table }) =>
    overlays.length === 0
      ? "No overlays. t3 init writes one for the current repository."
      : table(
          overlays.map(({ name, file }) => [name, file]),
          ["name", "file"],
        ),
});
