import type { LoginChoice } from "../../../core/ports/adapters.js";
import type { Environment } from "../../../core/ports/processes.js";
import type { Payer } from "../../../core/ports/runner.js";
import { failed } from "../../../core/problems.js";
import { metered, subscribed } from "../../../core/usage.js";
import type { SavedLogin } from "../installation.js";

export interface Login {
  payer: Payer;
  /** The one variable that holds the login. Empty when Codex has it saved. */
  env: Environment;
  /** Codex's settings that make it use this login and no other. */
  settings: Record<string, unknown>;
}

export const keyVariables = ["CODEX_API_KEY", "OPENAI_API_KEY"];

/** A run ignores the user's configuration, so it finds a saved login only where Codex keeps it by default. */
export const savedInFile = { cli_auth_credentials_store: "file" };

/** From what `codex login status` prints. */
export function savedLoginIn(status: string): SavedLogin {
  if (status.includes("Logged in using ChatGPT")) return "subscription";
  return status.includes("API key configured") ? "api_key" : undefined;
}

const missing = {
  auto: ["Codex is not logged in.", "Run codex login, or set OPENAI_API_KEY."],
  subscription: ["Codex has no ChatGPT login.", "Run codex login."],
  api_key: ["Codex has no API key.", "Set OPENAI_API_KEY."],
  gateway: ["Codex has no API key for OPENAI_BASE_URL.", "Set OPENAI_API_KEY, or unset OPENAI_BASE_URL."],
} as const;

/** A subscription comes before a key, but is sent to another address than OpenAI's only if it was asked for. */
export function chooseLogin(choice: LoginChoice, userEnv: Environment, saved: SavedLogin): Login {
  const base_url = userEnv.OPENAI_BASE_URL || undefined;
  // Codex's own provider would try WebSockets first, which few gateways have.
  const provider = (auth: object) => ({
    model_provider: "t3",
    model_providers: { t3: { name: base_url ? "Gateway" : "OpenAI", base_url, ...auth } },
  });
  const fromSaved = (kind: SavedLogin, payer: Payer): Login | undefined =>
    saved === kind
      ? { payer, env: {}, settings: { ...savedInFile, ...(base_url && provider({ requires_openai_auth: true })) } }
      : undefined;
  const fromVariable = (name: string): Login => ({
    payer: metered(name, `the API key in ${name}`),
    env: { [name]: userEnv[name] },
    settings: { cli_auth_credentials_store: "ephemeral", ...provider({ env_key: name }) },
  });

  const variable = keyVariables.find((name) => userEnv[name]);
  const key = variable
    ? fromVariable(variable)
    : fromSaved("api_key", metered("Codex key", "the API key that Codex has saved"));
  const subscription = fromSaved("subscription", subscribed("ChatGPT subscription", "your ChatGPT subscription"));

  const wanted = choice === "auto" && base_url ? "gateway" : choice;
  const login = { auto: subscription ?? key, subscription, api_key: key, gateway: key }[wanted];
  if (login) return login;
  const [message, next] = missing[wanted];
  throw failed("agent_not_logged_in", message, next);
}
