import type { RepoConfig, TokenSource } from "../../core/overlay.js";
import type { HostedKind, HostedRepo } from "../../core/ports/forge.js";
import { failed } from "../../core/problems.js";
import { firstLine } from "../../core/text.js";
import type { Context } from "../../runtime/context.js";

const TOKEN_COMMAND_TIMEOUT_MS = 60_000;

const usual: Record<HostedKind, { variables: string[]; cli?: (host: string) => [string, ...string[]] }> = {
  github: { variables: ["GH_TOKEN", "TEATREE_GH_TOKEN"], cli: (host) => ["gh", "auth", "token", "--hostname", host] },
  gitlab: { variables: ["GITLAB_TOKEN"], cli: (host) => ["glab", "config", "get", "token", "--host", host] },
  gitea: { variables: ["GITEA_TOKEN"] },
};

async function firstLineOf(context: Context, [program, ...args]: [string, ...string[]]) {
  const processes = await context.adapters.processes();
  if (!processes.find(program, context.env)) return undefined;
  const { env, signal } = context;
  const exit = await processes.capture({ program, args, cwd: "/", env, signal, timeoutMs: TOKEN_COMMAND_TIMEOUT_MS });
  return exit.code === 0 ? firstLine(exit.stdout) : undefined;
}

export const readToken = async (context: Context, source: TokenSource): Promise<string | undefined> =>
  "env" in source ? context.env[source.env] : firstLineOf(context, ["sh", "-c", source.command]);

/** Anything else could not go in a header. */
export const isToken = (text: string): boolean => /^[!-~]+$/.test(text);

/** A source that the overlay names is the only one tried, so that one client never borrows another's token. */
export async function findToken(context: Context, repo: RepoConfig, forge: HostedRepo): Promise<string> {
  const named = repo.forge?.token;
  const { variables, cli } = usual[forge.kind];
  const { host } = new URL(forge.url);
  const fromDefaults = async () =>
    variables.map((name) => context.env[name]).find(Boolean) ?? (cli && firstLineOf(context, cli(host)));

  const token = (await (named ? readToken(context, named) : fromDefaults()))?.trim();
  if (token && isToken(token)) return token;

  const source = !named ? variables[0] : "env" in named ? named.env : undefined;
  const login = !named && cli ? `, or log in with ${cli(host)[0]}` : "";
  const next = source
    ? `Set ${source} to a token that can push to ${forge.repo}${login}.`
    : "Check that the overlay's token command prints one.";
  throw failed(
    "missing_token",
    token ? `The token for ${host} has spaces or odd characters.` : `There is no token for ${host}.`,
    next,
  );
}
