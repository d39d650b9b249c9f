import { once } from "../../core/async.js";
import type { Overlay } from "../../core/overlay.js";
import type { Slack } from "../../core/ports/slack.js";
import { failed, hasCode } from "../../core/problems.js";
import type { Context } from "../../runtime/context.js";
import { readSettings } from "../../runtime/settings.js";
import { responseCache } from "../../store/response-cache.js";
import { findAccount, listAccounts, type SlackAccount } from "../../store/slack.js";
import { overlayById } from "../projects/overlays.js";
import { isToken, readToken } from "../projects/tokens.js";

export type TokenKind = "bot_token" | "user_token";

/** The worker polls every few seconds, which is too often to run a password manager. */
const TOKEN_KEPT_MS = 600_000;
const keptTokens = new WeakMap<Context["adapters"], Map<string, { token: string; until: number }>>();

/** An overlay that names a token has an account to itself. Every other shares the one in the environment. */
export const scopeOf = (overlay: Overlay | undefined): string =>
  overlay?.slack.bot_token || overlay?.slack.user_token ? overlay.id : "";

/** An account rests once its overlay has been removed or names no token. One that cannot be read may still want it. */
export async function accountsInUse(context: Context): Promise<SlackAccount[]> {
  const isUsed = (scope: string) =>
    overlayById(context, scope).then(
      (overlay) => scopeOf(overlay) === scope,
      (error: unknown) => !hasCode(error, "unknown_overlay"),
    );
  const used = [];
  for (const account of await listAccounts(context.store))
    if (!account.scope || (await isUsed(account.scope))) used.push(account);
  return used;
}

export const setupCommand = (scope: string): string => `t3 slack setup${scope && ` --overlay ${scope}`}`;

export async function requireAccount({ store }: Context, overlay: Overlay | undefined): Promise<SlackAccount> {
  const scope = scopeOf(overlay);
  const account = await findAccount(store, scope);
  if (account) return account;
  throw failed("slack_not_set_up", `Slack has not been set up${scope && ` for ${scope}`}.`, setupCommand(scope));
}

async function findToken(context: Context, scope: string, kind: TokenKind): Promise<string | undefined> {
  const source = scope ? (await overlayById(context, scope)).slack[kind] : { env: `SLACK_${kind.toUpperCase()}` };
  const kept = keptTokens.get(context.adapters) ?? new Map<string, { token: string; until: number }>();
  const known = kept.get(JSON.stringify(source));
  if (known && known.until > context.now()) return known.token;
  const token = source && (await readToken(context, source))?.trim();
  if (!token) return undefined;
  if (!isToken(token))
    throw failed(
      "missing_token",
      `Slack's ${kind} has spaces or odd characters.`,
      "Copy it again from the app's page.",
    );
  keptTokens.set(context.adapters, kept.set(JSON.stringify(source), { token, until: context.now() + TOKEN_KEPT_MS }));
  return token;
}

/** Undefined if the scope has no such token. Another scope's is never tried. */
export async function findSlack(context: Context, scope: string, kind: TokenKind): Promise<Slack | undefined> {
  const token = await findToken(context, scope, kind);
  if (!token) return undefined;
  const { slack_api_url: apiUrl } = await readSettings(context, scope || undefined);
  return context.adapters.slack(token, { apiUrl, cache: responseCache(context.store), now: context.now });
}

export const howToGive = (scope: string, kind: TokenKind): string =>
  scope ? `Have slack.${kind} in the overlay ${scope} give it` : `Set SLACK_${kind.toUpperCase()}`;

export const missingToken = (scope: string, kind: TokenKind) =>
  failed(
    "missing_token",
    `There is no ${kind.replace("_", " ")} for Slack.`,
    `${howToGive(scope, kind)}, where the worker runs too, and run ${setupCommand(scope)}`,
  );

export async function connect(context: Context, scope: string, kind: TokenKind): Promise<Slack> {
  const slack = await findSlack(context, scope, kind);
  if (slack) return slack;
  throw missingToken(scope, kind);
}

/** The user's own token, once Slack has confirmed that it is still theirs. */
export const asMember = (context: Context, { scope, member, team }: SlackAccount) =>
  once(async () => {
    const slack = await connect(context, scope, "user_token");
    const identity = await slack.whoami();
    if (identity.user === member && identity.team === team) return slack;
    throw failed("slack_token_rejected", `The user token is not ${member}'s in ${team}.`, setupCommand(scope));
  });
