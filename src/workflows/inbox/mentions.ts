import { refused } from "../../core/problems.js";
import type { Signal } from "../../core/signals.js";
import { slackUrl, tsAt } from "../../core/slack-urls.js";
import { clip, oneLine } from "../../core/text.js";
import { DAY_MS } from "../../core/time.js";
import type { Context } from "../../runtime/context.js";
import type { SlackAccount } from "../../store/slack.js";
import { findOverlays } from "../projects/overlays.js";
import type { Scanner } from "../worker/scanners/scanner.js";
import { accountsInUse, connect, scopeOf } from "./accounts.js";
import { unlessLimited } from "./scanner.js";

const FRESH_MS = DAY_MS;

async function mentionsIn(context: Context, account: SlackAccount): Promise<Signal[]> {
  const { scope, member, dm, workspace, tripped, answers_since } = account;
  const oldest = tsAt(Math.max(context.now() - FRESH_MS, answers_since));
  const found = (await unlessLimited((await connect(context, scope, "user_token")).mentionsOf(member))) ?? [];
  const mentions = found.filter(({ ts, user, channel }) => ts >= oldest && user !== member && channel !== dm);
  const overlays =
    mentions.length > 0 && !tripped ? await findOverlays(context, (overlay) => scopeOf(overlay) === scope) : [];
  return mentions.toReversed().map(({ channel, ts, thread = ts, text }) => ({
    kind: "mentioned",
    url: slackUrl(workspace, { channel, thread }),
    ts,
    gist: clip(oneLine(text), 80),
    overlay: overlays.find(({ slack }) => Object.hasOwn(slack.answer_in, channel))?.id,
  }));
}

/** Search lags behind the channels, so each tick looks at the whole of the last day. */
export const mentionScanner: Scanner = async ({ context, part }) => {
  const signals: Signal[] = [];
  for (const account of await accountsInUse(context)) {
    const { workspace, has_user_token, tripped } = account;
    if (has_user_token) signals.push(...(await part(workspace, () => mentionsIn(context, account))));
    if (tripped)
      await part(workspace, () =>
        Promise.reject(refused("breaker_tripped", `The answerer has stopped, because ${tripped}.`, "t3 slack reset")),
      );
  }
  return signals;
};
