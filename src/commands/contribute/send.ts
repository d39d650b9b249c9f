import * as z from "zod";
import { done, refused } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { contribute } from "../../workflows/learning/retro/contribute.js";
import { requirePlace } from "../../workflows/projects/overlays.js";
import { paragraphs, renderWaiting, waitingShape } from "../shapes.js";

export const command = defineCommand({
  details:
    "It takes the overlay's approved skill changes that hold for any project, and commits them to a branch of contribute_repo. Pushing needs the contribute setting, a clean leak scan, T3_PUSH=true and your approval of the commit.",
  needs: "work",
  input: z.object({ dry_run: z.boolean().default(false).describe("Only scan it and show it") }),
  output: z.object({
    branch: z.string().nullable().describe("Null if there is nothing to send"),
    diff: z.string(),
    url: z.string().nullable().describe("The pull request's"),
    waiting: waitingShape.nullable(),
  }),

  async run({ dry_run }, context) {
    const mayPush = z.stringbool().safeParse(context.env.T3_PUSH).data ?? false;
    const value = await contribute(context, (await requirePlace(context)).overlay, dry_run || !mayPush);
    if (!value) return done({ branch: null, diff: "", url: null, waiting: null });
    if (dry_run || mayPush) return { status: value.waiting ? "waiting" : "done", value };
    const { problems } = refused("push_off", "Nothing was pushed: T3_PUSH is not true.", "T3_PUSH=true t3 contribute");
    return { status: "refused", problems, value };
  },

  resume: (input) => input,
  render({ branch, diff, url, waiting }, layout) {
    if (!branch) return "There is no skill change to send.";
    if (url !== null) return `Pushed ${branch}, and opened ${url}`;
    return paragraphs(
      layout.diff(diff).trimEnd(),
      waiting ? renderWaiting(waiting, layout) : "The leak scan is clean.",
    );
  },
});
