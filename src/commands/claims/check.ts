import * as z from "zod";
import { done, Failure } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { checkClaims, watchedClaims } from "../../workflows/posts/drift.js";
import { idInput } from "../shapes.js";
import { claimShape, describeClaim, renderClaims } from "./shape.js";

export const command = defineCommand({
  details: "Without an id, it reads those of the last 30 days. A change is marked new the first time that it is seen.",
  needs: "work",
  input: z.object({ id: idInput.optional().describe("Only this claim, however old") }),
  positional: ["id"],
  output: z.array(claimShape.extend({ new: z.boolean() })),
  async run({ id }, context) {
    const claims = await (
      id ? context.store.db.selectFrom("claims").selectAll().where("id", "=", id) : watchedClaims(context)
    ).execute();
    const { checked, news, problems } = await checkClaims(context, claims);
    if (problems.length > 0) throw new Failure("failed", problems);
    return done(
      checked.sort((a, b) => b.id - a.id).map((claim) => ({ ...describeClaim(claim), new: news.includes(claim) })),
    );
  },
  render: renderClaims,
});
