import { homedir } from "node:os";
import { join, resolve } from "node:path";
import type { Environment } from "./ports/processes.js";

/** What programs need in order to find their tools, caches and certificates. None of it is a credential. */
const harmless = new RegExp(
  `^(${[
    "PATH|HOME|USER|LOGNAME|SHELL|TERM|TZ|TMPDIR|LANG|LANGUAGE|LC_[A-Z]+|XDG_(CACHE|CONFIG|DATA)_HOME",
    "SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS|(CURL|REQUESTS)_CA_BUNDLE|GIT_SSL_CAINFO",
    "(HTTPS?|NO)_PROXY|(https?|no)_proxy",
    "NVM_DIR|VOLTA_HOME|PNPM_HOME|PYENV_ROOT|CARGO_HOME|RUSTUP_HOME|GO(PATH|ROOT|CACHE|MODCACHE)|JAVA_HOME|ASDF_DIR",
  ].join("|")})$`,
);

export const pickVariables = (env: Environment, keep: (name: string) => boolean): Environment =>
  Object.fromEntries(Object.entries(env).filter(([name]) => keep(name)));

/** A shorter value is a stand-in, and could well be an ordinary word of the text. */
const SHORTEST_TOKEN = 16;

/** What a program printed, with the name of each token that it was given in place of the token. */
export const withoutTokens = (text: string, env: Environment): string =>
  Object.entries(env).reduce(
    (shown, [name, value = ""]) =>
      /(TOKEN|API_KEY)$/.test(name) && value.length >= SHORTEST_TOKEN ? shown.replaceAll(value, `[${name}]`) : shown,
    text,
  );

/** The environment of an agent, and of any code that an agent could have written. */
export const agentEnvironment = (env: Environment): Environment => ({
  ...pickVariables(env, (name) => harmless.test(name)),
  T3_ACTOR: "agent",
  // The hook of Git LFS would need the token, so t3 uploads those objects itself.
  GIT_LFS_SKIP_PUSH: "1",
});

/**
 * A variable that marks a process and all that it starts. What is unique is its name, so that a t3 run by t3 adds its
 * own mark without replacing this one.
 */
export const newMark = (): string => `T3_MARK_${process.pid}_${Math.random().toString(36).slice(2)}`;

/** Set by t3 for all that it starts, and by coding agents for their shells. */
export const agentMarks = ["T3_ACTOR", "CLAUDECODE", "CODEX_SANDBOX", "CODEX_THREAD_ID", "GEMINI_CLI", "CURSOR_AGENT"];

export const isAgentShell = (env: Environment): boolean => agentMarks.some((name) => env[name]);

export const userHomeOf = (env: Environment): string => env.HOME || homedir();

/** Where t3 stores everything. */
export const homeOf = (env: Environment, cwd: string): string =>
  resolve(cwd, env.T3_HOME || join(env.XDG_DATA_HOME || join(userHomeOf(env), ".local/share"), "teatree"));

/** A shell reads these as it starts, and people export their tokens in them. */
export const shellProfiles = (userHome: string): string[] =>
  ".profile .bashrc .bash_profile .bash_login .zshenv .zprofile .zshrc .zlogin .config/fish/config.fish"
    .split(" ")
    .map((name) => join(userHome, name));

/** Where people keep credentials. A sandboxed run sees none of these. */
export function credentialPaths(userHome: string, env: Environment): string[] {
  const inHome = ".ssh .gnupg .aws .azure .kube .docker .netrc .git-credentials .npmrc .pypirc .pgpass .password-store";
  const logins = ".cargo/credentials.toml .claude/.credentials.json .claude.json .codex .local/share/keyrings";
  const inConfig = "gh glab-cli tea gcloud op git/credentials";
  const config = env.XDG_CONFIG_HOME || join(userHome, ".config");
  return [
    ...`${inHome} ${logins} Library/Keychains`.split(" ").map((path) => join(userHome, path)),
    ...shellProfiles(userHome),
    ...inConfig.split(" ").map((path) => join(config, path)),
    ...[env.GH_CONFIG_DIR, env.GNUPGHOME, env.PASSWORD_STORE_DIR, env.CODEX_HOME, env.T3_DATABASE_URL_FILE].filter(
      (path): path is string => Boolean(path),
    ),
  ];
}
