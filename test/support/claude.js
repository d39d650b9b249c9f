import { join } from "node:path";
import { processes } from "../../src/adapters/process/processes.js";
import { createClaudeRunner } from "../../src/adapters/runner/claude/runner.js";
import { installFromConda } from "./conda.js";
import { npmTool } from "./npm-tool.js";
import { createWorkplace } from "./runner-contract.js";
import { installSandbox, putOnPath } from "./sandbox.js";
import { startModel } from "./scripted-model.js";

/** The pinned Claude Code and what its sandbox needs, by name. Whatever else is on the machine is never used. */
export async function installClaude() {
  const programs = { claude: join(await npmTool("@anthropic-ai/claude-code", "2.1.358"), "bin", "claude.exe") };
  if (process.platform !== "linux") return programs;
  return {
    ...programs,
    ...(await installSandbox()),
    socat: join(await installFromConda("socat", "1.8.1.3"), "socat"),
  };
}

/** Puts the real Claude Code in the scratch folder's `bin`, and returns the variables that point it at the model. */
export async function useClaude(scratch, model) {
  putOnPath(scratch, await installClaude());
  return {
    PATH: scratch.env.PATH,
    ANTHROPIC_API_KEY: "dummy-api-key",
    ANTHROPIC_BASE_URL: model.url,
    // Whatever else it might try to reach ends at the scripted model, which refuses to be a proxy.
    HTTPS_PROXY: model.url,
    NO_PROXY: "127.0.0.1",
    CLAUDE_CODE_MAX_RETRIES: "0",
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    DISABLE_TELEMETRY: "1",
    DISABLE_ERROR_REPORTING: "1",
  };
}

/** A runner of the real Claude Code, with the scripted model behind it. `env` adds to the user's environment. */
export async function startClaude(scratch, script, { model: modelName, login = "auto", env } = {}) {
  const model = await startModel(script);
  Object.assign(scratch.env, await useClaude(scratch, model), env);
  return { model, runner: createClaudeRunner({ model: modelName, login, userEnv: scratch.env }, processes) };
}

/** The same, in a linked worktree that holds `files`. */
export async function setUpClaude(script, { files, repoName, ...options } = {}) {
  const place = createWorkplace({ files, repoName });
  const { model, runner } = await startClaude(place.scratch, script, options);
  return { ...place, model, runner, run: (overrides) => place.run(runner, overrides) };
}
