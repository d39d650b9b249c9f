import { pickVariables } from "../../../core/environment.js";
import type { LoginChoice } from "../../../core/ports/adapters.js";
import type { Environment } from "../../../core/ports/processes.js";
import type { Payer } from "../../../core/ports/runner.js";
import { failed } from "../../../core/problems.js";
import { metered, subscribed } from "../../../core/usage.js";
import type { SavedLogin } from "../installation.js";

export interface Login {
  payer: Payer;
  /** The one variable that holds the login. Empty when Claude Code has it saved. */
  env: Environment;
}

const logins = ["CLAUDE_CODE_OAUTH_TOKEN", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"] as const;

/** A gateway's address and headers can hold a credential too. */
export const secretVariables = [...logins, "ANTHROPIC_BASE_URL", "ANTHROPIC_CUSTOM_HEADERS"];

const switches = new RegExp(
  `^(${[
    "ANTHROPIC_(BASE_URL|CUSTOM_HEADERS|MODEL|DEFAULT_[A-Z]+_MODEL)|API_TIMEOUT_MS|CLAUDE_CONFIG_DIR",
    "CLAUDE_CODE_(MAX_RETRIES|MAX_OUTPUT_TOKENS|EFFORT_LEVEL|DISABLE_(NONESSENTIAL_TRAFFIC|EXPERIMENTAL_BETAS))",
    "DISABLE_(TELEMETRY|ERROR_REPORTING|PROMPT_CACHING)|DO_NOT_TRACK",
  ].join("|")})$`,
);

/** The agent's environment with the user's own switches for Claude Code, and no login yet. */
export const withSwitches = (env: Environment, userEnv: Environment): Environment => ({
  ...pickVariables(env, (name) => !/^(ANTHROPIC|CLAUDE)_/.test(name)),
  ...pickVariables(userEnv, (name) => switches.test(name)),
  DISABLE_AUTOUPDATER: "1",
});

const missing = {
  auto: ["Claude Code is not logged in.", "Run claude auth login, or set ANTHROPIC_API_KEY."],
  subscription: ["Claude Code has no subscription login.", "Run claude auth login, or set CLAUDE_CODE_OAUTH_TOKEN."],
  api_key: ["Claude Code has no API key.", "Set ANTHROPIC_API_KEY."],
} as const;

/** Left to itself, Claude Code bills any stray API key in preference to a subscription. */
export function chooseLogin(choice: LoginChoice, userEnv: Environment, saved: SavedLogin): Login {
  const fromVariable = (payer: Payer): Login | undefined =>
    userEnv[payer.id] ? { payer, env: { [payer.id]: userEnv[payer.id] } } : undefined;
  const fromSaved = (kind: SavedLogin, payer: Payer): Login | undefined =>
    saved === kind ? { payer, env: {} } : undefined;

  const subscription =
    fromVariable(subscribed("CLAUDE_CODE_OAUTH_TOKEN", "the Claude subscription in CLAUDE_CODE_OAUTH_TOKEN")) ??
    fromSaved("subscription", subscribed("Claude subscription", "your Claude subscription"));
  const token = fromVariable(metered("ANTHROPIC_AUTH_TOKEN", "the account of ANTHROPIC_AUTH_TOKEN"));
  const key =
    token ??
    fromVariable(metered("ANTHROPIC_API_KEY", "the API key in ANTHROPIC_API_KEY")) ??
    fromSaved("api_key", metered("Anthropic Console", "your Anthropic Console account"));
  // A gateway that has its own token must not be sent the subscription's.
  const gateway = userEnv.ANTHROPIC_BASE_URL ? token : undefined;

  const login = { auto: gateway ?? subscription ?? key, subscription, api_key: key }[choice];
  if (login) return login;
  const [message, next] = missing[choice];
  throw failed("agent_not_logged_in", message, next);
}
