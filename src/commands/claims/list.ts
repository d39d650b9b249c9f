import * as z from "zod";
import { done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { selectClaims } from "../../store/claims.js";
import { namedOverlay } from "../shapes.js";
import { claimShape, describeClaim, renderClaims } from "./shape.js";

export const command = defineCommand({
  needs: "read",
  input: z.object({
    state: claimShape.shape.state.optional().describe("Only claims in this state"),
    limit: z.int().positive().default(50).describe("The most to show"),
  }),
  output: z.array(claimShape),
  async run({ state, limit }, context) {
    const overlay = await namedOverlay(context);
    const claims = await selectClaims(context.store, { state, overlay })
      .limit(limit + 1)
      .execute();
    if (claims.length > limit) context.audience.note(`These are the newest ${limit}. --limit shows more.`);
    return done(claims.slice(0, limit).map(describeClaim));
  },
  render: renderClaims,
});
