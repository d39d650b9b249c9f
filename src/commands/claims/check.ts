import * as z from "zod";
import { done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { checkClaims } from "../../workflows/posts/drift.js";
import { idInput, namedOverlay } from "../shapes.js";
import { claimShape, describeClaim, renderClaims } from "./shape.js";

export const command = defineCommand({
  details: "Without an id, it reads those of the last 30 days. A change is marked new the first time that it is seen.",
  needs: "work",
  input: z.object({ id: idInput.optional().describe("Only this claim, however old") }),
  positional: ["id"],
  output: z.array(claimShape.extend({ new: z.boolean() })),
  async run({ id }, context) {
    const checked = await checkClaims(context, { id, overlay: await namedOverlay(context) });
    return done(checked.map(({ claim, isNews }) => ({ ...describeClaim(claim), new: isNews })));
  },
  render: renderClaims,
});
