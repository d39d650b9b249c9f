import { onceEach } from "../../core/async.js";
import { RateLimited } from "../../core/ports/rate-limits.js";
import { conductOf } from "../../core/posture.js";
import { HOUR_MS } from "../../core/time.js";
import type { Context } from "../../runtime/context.js";
import { currentPosture } from "../../runtime/posture.js";
import type { Settings } from "../../runtime/settings.js";
import { withGlobalLock } from "../../store/locks.js";
import type { SlackAccount } from "../../store/slack.js";
import { overlayById } from "../projects/overlays.js";
import type { Scanner } from "../worker/scanners/scanner.js";
import { accountsInUse, connect, scopeOf } from "./accounts.js";
import { listWaiting, remind, sendAsks } from "./ask.js";
import { listen } from "./listen.js";
import { notify, sendDigest } from "./news.js";
import { type Inbox, tell } from "./tell.js";

/** A rate limit is no fault. The client sends nothing until it has passed, and a later tick catches up. */
export const unlessLimited = <T>(work: Promise<T>): Promise<T | undefined> =>
  work.catch((error: unknown) => (error instanceof RateLimited ? undefined : Promise.reject(error)));

async function openInbox(context: Context, account: SlackAccount): Promise<Inbox> {
  // An overlay that cannot be read may have an app of its own, so its affairs go nowhere until it is mended.
  const scopeById = onceEach(async (id) => (id ? overlayById(context, id).then(scopeOf, () => undefined) : ""));
  return {
    context,
    account,
    slack: await connect(context, account.scope, "bot_token"),
    covers: async (overlay) => (await scopeById(overlay ?? undefined)) === account.scope,
  };
}

async function speak(inbox: Inbox, settings: Settings): Promise<void> {
  const { context, account } = inbox;
  const { sendsMessages, asksNow } = conductOf[currentPosture(settings, context.now()).posture];
  if (!sendsMessages) return notify(inbox, true);
  const waiting = await listWaiting(inbox);
  await sendAsks(inbox, waiting);
  if (asksNow) await remind(inbox, waiting);
  if (account.tripped) {
    const text = `The answerer has stopped, because ${account.tripped}. Send "reset" to let it go on.`;
    await tell(inbox, `breaker after ${account.answers_since}`, { text });
  }
  await notify(inbox, false);
  if (context.now() - account.digest_at >= settings.slack_digest_hours * HOUR_MS) await sendDigest(inbox);
}

/**
 * Hears the user, and then tells them what is new. Unlike other scanners it acts at once, since a reply that waited
 * in the queue could be overtaken by the next. Ticks take turns, because one by hand may meet the worker's.
 */
export const inboxScanner: Scanner = ({ context, settings, part }) =>
  withGlobalLock(context, "slack inbox", async () => {
    for (const account of await accountsInUse(context)) {
      await part(account.workspace, async () => {
        const inbox = await openInbox(context, account);
        await unlessLimited(listen(inbox));
        await unlessLimited(speak(inbox, settings));
        return [];
      });
    }
    return [];
  });
