import * as z from "zod";
import { done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { skillFileOf } from "../../workflows/learning/retro/skills.js";
import { suggest } from "../../workflows/learning/suggest.js";
import { requirePlace } from "../../workflows/projects/overlays.js";

export const command = defineCommand({
  details: "Once you approve it, it is added to the overlay's skill of that name, which is made if there is none.",
  needs: "work",
  input: z.object({
    skill: z
      .string()
      .regex(/^[a-z0-9][\w-]{0,63}$/, "use a name such as code")
      .describe("The skill's name"),
    text: z.string().trim().min(1).max(2000).describe("The paragraph to add"),
    general: z.boolean().default(false).describe("It holds for any project, so t3 contribute may send it upstream"),
  }),
  positional: ["skill", "text"],
  output: z.object({ file: z.string(), approval: z.int().nullable().describe("Null if it was suggested before") }),

  async run(change, context) {
    const { overlay } = await requirePlace(context);
    const file = skillFileOf(context, overlay, change.skill);
    const origin = { machine: context.machine, overlay: overlay.id, ticket: null, fromStranger: false, unasked: false };
    const approval = await context.store.write((tx) => suggest(tx, origin, { kind: "skill", ...change }));
    return done({ file, approval: approval ?? null });
  },

  render: ({ file, approval }) =>
    approval ? `t3 approvals approve ${approval} adds it to ${file}` : "This has been suggested before.",
});
