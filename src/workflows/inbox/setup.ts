import type { Overlay } from "../../core/overlay.js";
import type { Slack, SlackIdentity } from "../../core/ports/slack.js";
import { badUsage, failed, type Waiting } from "../../core/problems.js";
import type { Context } from "../../runtime/context.js";
import { writeSetting } from "../../runtime/settings.js";
import { findAccount, type SlackAccount } from "../../store/slack.js";
import {
  accountsInUse,
  asMember,
  connect,
  findSlack,
  howToGive,
  scopeOf,
  setupCommand,
  type TokenKind,
} from "./accounts.js";
import { HELP } from "./orders.js";
import { tell } from "./tell.js";

const scopes: Record<TokenKind, string[]> = {
  bot_token: ["chat:write", "im:history", "im:write", "reactions:read"],
  user_token: ["chat:write", "channels:history", "groups:history", "im:history", "mpim:history", "search:read"],
};

export const manifest = {
  display_information: { name: "teatree", description: "Questions and approvals from t3" },
  features: {
    bot_user: { display_name: "teatree" },
    // Without the second, the user cannot write to the app.
    app_home: { messages_tab_enabled: true, messages_tab_read_only_enabled: false },
  },
  oauth_config: { scopes: { bot: scopes.bot_token, user: scopes.user_token } },
};

async function verify(slack: Slack, scope: string, kind: TokenKind): Promise<SlackIdentity> {
  const identity = await slack.whoami();
  const name = kind.replace("_", " ");
  if (identity.isBot !== (kind === "bot_token"))
    throw failed(
      "slack_token_rejected",
      `What was given as the ${name} is the other kind.`,
      `${howToGive(scope, kind)}. A bot's begins with xoxb-, and a user's with xoxp-.`,
    );
  const lacking = scopes[kind].filter((needed) => identity.scopes?.includes(needed) === false);
  if (lacking.length === 0) return identity;
  throw failed(
    "slack_scope_missing",
    `The ${name} lacks ${lacking.join(", ")}.`,
    `Add that to the app, install it again, and run ${setupCommand(scope)}`,
  );
}

/** Records whose word counts, and proves that a DM reaches them. Running it again for the same DM loses nothing. */
export async function setUpSlack(
  context: Context,
  overlay: Overlay | undefined,
  named: string | undefined,
): Promise<SlackAccount | Waiting> {
  const { store } = context;
  const scope = scopeOf(overlay);
  const slack = await findSlack(context, scope, "bot_token");
  if (!slack) {
    const message =
      "Create an app from this manifest at https://api.slack.com/apps, install it, and copy its bot token";
    return {
      kind: "person",
      id: null,
      message,
      next: `${howToGive(scope, "bot_token")}, copy the member ID from your Slack profile, and run ${setupCommand(scope)} --user MEMBER_ID`,
    };
  }
  const { team, workspace } = await verify(slack, scope, "bot_token");
  const personal = await findSlack(context, scope, "user_token");
  const owner = personal && (await verify(personal, scope, "user_token"));
  const before = await findAccount(store, scope);
  const member = named ?? owner?.user ?? before?.member;
  if (!member)
    throw badUsage(
      "bad_usage",
      "t3 does not know which member you are.",
      `Copy the member ID from your Slack profile, and run ${setupCommand(scope)} --user MEMBER_ID`,
    );
  if (owner && (owner.user !== member || owner.team !== team))
    throw failed(
      "slack_token_rejected",
      `The user token is not ${member}'s in ${workspace}.`,
      "Use both tokens of one app that you installed yourself.",
    );
  const dm = await slack.openDm(member);
  if ((await accountsInUse(context)).some((other) => other.dm === dm && other.scope !== scope))
    throw badUsage(
      "slack_app_in_use",
      "That app has been set up already, under other tokens' names.",
      "Give an overlay an app of its own, or name no tokens in it.",
    );

  const text = `t3 will send its questions and approvals here, while its worker runs.\n${HELP}`;
  const greeting = await tell({ context, slack, account: { dm } }, `hello ${context.now()}`, { text });
  const account = await store.write(async (tx) => {
    const { db, now } = tx;
    const newest = await db.selectFrom("events").select("id").orderBy("id", "desc").limit(1).executeTakeFirst();
    const fresh = { last_ts: greeting, last_event: newest?.id ?? 0, digest_at: now, tripped: null, answers_since: now };
    const row = {
      ...(before?.dm === dm ? before : fresh),
      scope,
      team,
      workspace,
      member,
      dm,
      has_user_token: Number(Boolean(owner)),
    };
    await db
      .deleteFrom("slack_accounts")
      .where((eb) => eb.or({ scope, dm }))
      .execute();
    await db.insertInto("slack_accounts").values(row).execute();
    await tx.log({ kind: "slack.set_up", message: `In ${workspace}, the word of ${member} counts`, data: { scope } });
    return row;
  });
  await writeSetting(context, undefined, "slack_enabled", true);
  return account;
}

/** For `t3 doctor`. It sends no message. */
export async function examineSlack(context: Context, overlay: Overlay | undefined): Promise<string> {
  const scope = scopeOf(overlay);
  const account = await findAccount(context.store, scope);
  if (!account) return `not set up here: ${setupCommand(scope)}`;
  const { team, workspace } = await verify(await connect(context, scope, "bot_token"), scope, "bot_token");
  if (team !== account.team)
    throw failed(
      "slack_token_rejected",
      `The bot token is for ${workspace}, not ${account.workspace}.`,
      setupCommand(scope),
    );
  if (account.has_user_token) await verify(await asMember(context, account)(), scope, "user_token");
  return `${workspace}, where ${account.member} counts`;
}
