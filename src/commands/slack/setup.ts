import * as z from "zod";
import { done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { manifest, setUpSlack } from "../../workflows/inbox/setup.js";
import { currentPlace } from "../../workflows/projects/overlays.js";
import { lines, paragraphs, renderWaiting, waitingShape } from "../shapes.js";

export const command = defineCommand({
  details:
    "With no token, it prints the manifest of an app to create. With SLACK_BOT_TOKEN, or the token that the overlay names, it checks the scopes and sends you a DM. No token is stored.",
  needs: "configure",
  input: z.object({
    user: z
      .string()
      .regex(/^[UW][A-Z0-9]+$/, "use the member ID from your Slack profile, such as U012AB3CD")
      .optional()
      .describe("Your member ID. By default, the owner of SLACK_USER_TOKEN"),
  }),
  output: z.object({
    manifest: z.record(z.string(), z.unknown()),
    account: z.object({ workspace: z.string(), user: z.string(), can_post: z.boolean() }).nullable(),
    waiting: waitingShape.nullable(),
  }),

  async run({ user }, context) {
    const outcome = await setUpSlack(context, (await currentPlace(context))?.overlay, user);
    if ("next" in outcome) return { status: "waiting", value: { manifest, account: null, waiting: outcome } };
    const account = { workspace: outcome.workspace, user: outcome.member, can_post: Boolean(outcome.has_user_token) };
    return done({ manifest, account, waiting: null });
  },

  render: ({ manifest: app, account, waiting }, layout) =>
    waiting
      ? paragraphs(JSON.stringify(app, null, 2), renderWaiting(waiting, layout))
      : lines(
          `Connected to ${account?.workspace}, where only ${account?.user} counts. You have a DM from the app.`,
          !account?.can_post && "With no user token, t3 cannot post in your name or see your mentions.",
          "The worker does the rest, and needs the same tokens: t3 worker ensure",
        ),
});
