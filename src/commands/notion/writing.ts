import * as z from "zod";
import type { NotionWrite } from "../../core/notion/chores.js";
import { requireNotionId } from "../../core/notion/require-id.js";
import { done, type Result } from "../../core/problems.js";
import type { Layout } from "../../runtime/command.js";
import type { Context } from "../../runtime/context.js";
import { connectHere } from "../../workflows/notion/connect.js";
import { writeToNotion } from "../../workflows/notion/write.js";
import { claimShape, describeClaim } from "../claims/shape.js";
import { renderWaiting, waitingShape } from "../shapes.js";
import { pageExits } from "./shape.js";

export const occasionInput = z.string().min(1).optional().describe("Any word, to write the same there once more");

const output = z.object({
  changed: z.boolean().describe("Whether this run wrote anything"),
  claim: claimShape.nullable(),
  waiting: waitingShape.nullable(),
});

type Output = z.output<typeof output>;

/** What the commands that write have in common. */
export const writing = {
  needs: "work",
  output,
  exits: pageExits("write_not_confirmed"),
  resume: <Input>(input: Input) => input,
  render({ changed, claim, waiting }: Output, layout: Layout) {
    if (waiting) return renderWaiting(waiting, layout);
    const standing = claim ? ` Claim ${claim.id}, on ${claim.url}, is ${layout.state(claim.state)}.` : "";
    return (changed ? "Written." : "That has been written already.") + standing;
  },
} as const;

export async function write(context: Context, request: NotionWrite): Promise<Result<Output>> {
  const page = requireNotionId(request.page);
  const outcome = await writeToNotion(await connectHere(context), { ...request, page });
  if ("waiting" in outcome)
    return { status: "waiting", value: { changed: false, claim: null, waiting: outcome.waiting } };
  return done({ changed: outcome.changed, claim: outcome.claim ? describeClaim(outcome.claim) : null, waiting: null });
}
