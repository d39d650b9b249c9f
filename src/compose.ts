import { once } from "./core/async.js";
import { homeOf, userHomeOf } from "./core/environment.js";
import type { Adapters } from "./core/ports/adapters.js";
import type { Caller, Context } from "./runtime/context.js";
import { databaseUrl, machineName } from "./store/location.js";
import { openStore } from "./store/store.js";

const forges = {
  github: async () => (await import("./adapters/forge/github/forge.js")).createGitHub,
  gitlab: async () => (await import("./adapters/forge/gitlab/forge.js")).createGitLab,
  gitea: async () => (await import("./adapters/forge/gitea/forge.js")).createGitea,
};

function createAdapters({ env, signal, packageRoot }: Caller, sharedAs: string | undefined): Adapters {
  const processes = once(async () => {
    const local = (await import("./adapters/process/processes.js")).processes;
    return sharedAs ? (await import("./adapters/process/on-machine.js")).processesOn(sharedAs, local) : local;
  });
  const model: Adapters["model"] = async (choice) =>
    (await import("./adapters/model/models.js")).openModel({ ...choice, env });
  return {
    processes,
    model,
    agent: async () => (await import("./agent/agent.js")).agent,
    sandbox: once(async () =>
      (await import("./adapters/sandbox/sandbox.js")).createSandbox(await processes(), env, packageRoot),
    ),
    git: once(async () => (await import("./adapters/git/git.js")).createGit(await processes(), env, signal)),

    loopback: async () => (await import("./adapters/network/loopback.js")).loopback,
    postgres: async (url) =>
      (await import("./adapters/database/postgres.js")).createPostgres(url, await processes(), env, signal),

    withGraph: async (file, work) =>
      (await import("./adapters/graph/grafeo.js")).withGrafeo({ packageRoot, signal }, file, work),
    sourceParser: async () => (await import("./adapters/syntax/ast-grep.js")).parseSource,
    secretScanner: async () => (await import("./adapters/secrets/secretlint.js")).scanForSecrets,
    feedReader: async () => (await import("./adapters/feeds/feeds.js")).readFeed,
    hostedForge: async (repo, token, options) => (await forges[repo.kind]())(repo, token, signal, options),
    slack: async (token, options) => (await import("./adapters/slack/slack.js")).createSlack(token, signal, options),

    notion: async (url, token) => (await import("./adapters/notion/notion.js")).createNotion(url, token, signal),
    localForge: async (...parts) => (await import("./adapters/forge/local.js")).createLocalForge(...parts),

    async runner(spec, { claude_login, codex_login, models: overrides }) {
      switch (spec.kind) {
        case "command": {
          const { createCommandRunner } = await import("./adapters/runner/command.js");
          return createCommandRunner(spec.command, await processes(), env);
        }
        case "claude": {
          const { createClaudeRunner } = await import("./adapters/runner/claude/runner.js");
          return createClaudeRunner({ model: spec.model, login: claude_login, userEnv: env }, await processes());
        }
        case "codex": {
          const { createCodexRunner } = await import("./adapters/runner/codex/runner.js");
          const options = { model: spec.model, login: codex_login, userEnv: env, overrides };
          return createCodexRunner(options, await processes());
        }
        case "builtin":
          return (await import("./agent/runner.js")).createBuiltinRunner({
            model: () => model({ ...spec, overrides }),
            inPrivateFolder: (await import("./adapters/runner/run.js")).runInPrivateFolder,
          });
      }
    },
  };
}

/** The one place where the adapters and the store are wired in. */
export function createContext(caller: Caller): Context {
  const { env, actor, cwd, now, hurried, audience } = caller;
  const userHome = userHomeOf(env);
  const home = homeOf(env, cwd);
  const url = databaseUrl(env);
  const machine = machineName(home, Boolean(url));
  const store = openStore({ home, machine, url, hurried, actor, now, onEvent: (event) => audience.event(event) });
  return {
    ...caller,
    home,
    userHome,
    machine,
    store,
    now: store.now,
    adapters: createAdapters(caller, url && machine),
    surfaces: {
      web: async (context, options) => (await import("./surfaces/web/server.js")).serveDashboard(context, options),
      tui: async (context, flags) => (await import("./surfaces/tui/tui.js")).runTui(context, flags),
      ui: async (context) => (await import("./surfaces/tui/browser.js")).browse(context),
      complete: async (context, line) => (await import("./surfaces/cli/complete.js")).complete(context, line),
      mcp: async (context, options) => (await import("./surfaces/mcp/server.js")).serveMcp(context, options),
    },
    open: (changes) => createContext({ ...caller, ...changes }),
  };
}
