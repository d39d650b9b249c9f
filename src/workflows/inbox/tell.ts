import { hash } from "node:crypto";
import type { Slack } from "../../core/ports/slack.js";
import { tsAt } from "../../core/slack-urls.js";
import { CLOCK_SKEW_MS } from "../../core/time.js";
import type { Context } from "../../runtime/context.js";
import { writeOutside } from "../../runtime/outside-writes.js";
import { findSent, type SentMessage, type SlackAccount, updateSent } from "../../store/slack.js";

/** One account's DM, for one tick. */
export interface Inbox {
  context: Context;
  account: SlackAccount;
  /** With the bot's token. */
  slack: Slack;
  /** Whether an overlay's affairs belong in this DM. */
  covers(this: void, overlay: string | null | undefined): Promise<boolean>;
}

export interface Saying extends Partial<Pick<SentMessage, "question_id" | "approval_id">> {
  text: string;
  formatted?: boolean;
  thread?: string | undefined;
}

/** The app says something to the user, once for each key, and gives the message's `ts`. This needs no approval. */
export async function tell(
  { context, slack, account: { dm } }: Pick<Inbox, "context" | "slack"> & { account: { dm: string } },
  key: string,
  { text, formatted = false, thread, ...subject }: Saying,
): Promise<string> {
  const { store } = context;
  const row =
    (await findSent(store, dm, key)) ??
    (await store.write(({ db, now: created_at }) =>
      db
        .insertInto("slack_messages")
        .values({ dm, key, created_at, ...subject })
        .returningAll()
        .executeTakeFirstOrThrow(),
    ));
  if (row.ts) return row.ts;

  const place = { channel: dm, thread };
  // The time tells it from a message that another store sent under the same key.
  const mark = hash("sha256", `${key} ${row.created_at}`);
  let answered: string | undefined;
  const ts = await writeOutside(
    context,
    { ticket: null, approval: undefined },
    {
      key: `slack ${dm} ${key}`,
      description: `Tell you in Slack: ${key}`,
      async act() {
        answered = (await slack.send(place, { text, formatted, mark })).ts;
      },
      readBack: async () =>
        answered ??
        (await slack.read(place, tsAt(row.created_at - CLOCK_SKEW_MS))).find((found) => found.mark === mark)?.ts,
    },
  );
  await updateSent(store, row.id, { ts });
  return ts;
}
