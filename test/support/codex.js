import { join } from "node:path";
import { processes } from "../../src/adapters/process/processes.js";
import { createCodexRunner } from "../../src/adapters/runner/codex/runner.js";
import { npmTool } from "./npm-tool.js";
import { createWorkplace } from "./runner-contract.js";
import { putOnPath } from "./sandbox.js";
import { startResponsesModel } from "./scripted-responses.js";

/** The pinned Codex, by name. It brings its own sandbox. */
export const installCodex = async () => ({ codex: join(await npmTool("@openai/codex", "0.177.4"), "bin", "codex.js") });

/** Puts the real Codex in the scratch folder's `bin`, and returns the variables that point it at the model. */
export async function useCodex(scratch, model) {
  putOnPath(scratch, await installCodex());
  return {
    PATH: scratch.env.PATH,
    OPENAI_API_KEY: "dummy-api-key",
    OPENAI_BASE_URL: `${model.url}/v1`,
    // Whatever else it might try to reach ends at the scripted model, which refuses to be a proxy.
    HTTPS_PROXY: model.url,
    NO_PROXY: "127.0.0.1",
  };
}

const roundPrices = { input: 1, cache_read: 0.1, output: 10 };
const overrides = { models: { "gpt-6-astra": roundPrices, "gpt-6.3-astra": roundPrices } };

/** A runner of the real Codex, with the scripted model behind it. `env` adds to the user's environment. */
export async function startCodex(scratch, script, { env, ...options } = {}) {
  const model = await startResponsesModel(script);
  Object.assign(scratch.env, await useCodex(scratch, model), env);
  return { model, runner: createCodexRunner({ userEnv: scratch.env, overrides, ...options }, processes) };
}

/** The same, in a linked worktree that holds `files`. */
export async function setUpCodex(script, { files, repoName, ...options } = {}) {
  const place = createWorkplace({ files, repoName });
  const { model, runner } = await startCodex(place.scratch, script, options);
  return { ...place, model, runner, run: (overrides) => place.run(runner, overrides) };
}
