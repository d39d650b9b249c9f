import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { priceOf } from "../../../core/models/prices.js";
import type { ModelOverrides } from "../../../core/models/schema.js";
import type { LoginChoice } from "../../../core/ports/adapters.js";
import type { Environment, Exit, Launch, Processes } from "../../../core/ports/processes.js";
import type { Runner, RunOutcome, RunRequest } from "../../../core/ports/runner.js";
import { pickVariables } from "../../../core/environment.js";
import { failedOutcome } from "../../../core/problems.js";
import { failureOfExit, resumable, runInPrivateFolder } from "../run.js";
import { confine } from "./confinement.js";
import { createEventReader } from "./events.js";
import { codexHome, inspectInstallation } from "./installation.js";
import { chooseLogin, type Login } from "./login.js";
import { judgeError, resultOf } from "./outcome.js";
import { createRolloutReader, type Price } from "./rollout.js";
import { settingArguments } from "./settings.js";
import { strictSchema } from "./strict-schema.js";

interface CodexOptions {
  model: string | undefined;
  userEnv: Environment;
  overrides: ModelOverrides;
  login?: LoginChoice;
}

const METER_INTERVAL_MS = 100;

/**
 * With the user's configuration goes their trust in the repository, whose own settings, hooks and MCP servers then stay
 * off. A setting that Codex does not know is an error, so that it never runs with less confinement than asked.
 */
const exec = ["exec", "--json", "--ignore-user-config", "--ignore-rules", "--strict-config", "--skip-git-repo-check"];

/** Drives the Codex that is on the user's PATH. */
export function createCodexRunner(options: CodexOptions, processes: Processes): Runner {
  const { model, userEnv, overrides, login: choice = "auto" } = options;
  const price: Price = (name, tokens) => priceOf(name, tokens, overrides);
  const home = codexHome(userEnv);
  let ready: { program: string; login: Login } | undefined;

  async function prepare() {
    const { program, savedLogin } = await inspectInstallation(userEnv, processes);
    ready = { program, login: chooseLogin(choice, userEnv, savedLogin) };
    return ready;
  }

  /** Runs Codex until it ends or passes its budget. In the second case there is no exit. */
  async function superviseMetered(launch: Launch, request: RunRequest, resumed: string | undefined) {
    const { read, ending } = createEventReader(request.cwd, (event) => request.onEvent(event));
    const { catchUp, seen } = createRolloutReader(home, resumed, price);
    const stop = new AbortController();
    const spent = new Error("The budget is spent.");

    function meter(): void {
      if (ending.conversation && catchUp(ending.conversation)) request.onEvent({ kind: "usage", usage: seen.usage });
    }
    const timer = setInterval(() => {
      try {
        meter();
        if (seen.usage.costUsd > request.budgetUsd) stop.abort(spent);
      } catch (error) {
        stop.abort(error);
      }
    }, METER_INTERVAL_MS);

    let exit: Exit | undefined;
    try {
      exit = await processes.supervise({
        ...launch,
        signal: AbortSignal.any([request.signal, stop.signal]),
        onLine: (line, stream) => stream === "stdout" && read(line),
      });
    } catch (error) {
      if (error !== spent) throw error;
    } finally {
      clearInterval(timer);
      meter();
    }
    return { exit, ending, seen };
  }

  async function converse(request: RunRequest, resumed: string | undefined, folder: string): Promise<RunOutcome> {
    const { program, login } = ready ?? (await prepare());
    const schemaFile = join(folder, "schema.json");
    await writeFile(schemaFile, JSON.stringify(strictSchema(request.resultSchema)));
    const { settings, removePlaceholders } = await confine(request, home, folder);
    const launch = {
      program,
      args: [
        ...exec,
        // A resumed conversation does not remember these.
        ...settingArguments({ ...settings, ...login.settings }),
        `--output-schema=${schemaFile}`,
        ...(model ? [`--model=${model}`] : []),
        ...(resumed ? ["resume", resumed] : []),
        "-",
      ],
      cwd: request.cwd,
      env: {
        ...pickVariables(request.env, (name) => !/^(OPENAI|CODEX)_/.test(name)),
        ...login.env,
        CODEX_HOME: userEnv.CODEX_HOME,
        TMPDIR: folder,
      },
      input: request.prompt,
      timeoutMs: request.timeoutMs,
    };
    const { exit, ending, seen } = await superviseMetered(launch, request, resumed).finally(removePlaceholders);

    if (ending.completed) {
      if (seen.replies > 0) return { kind: "finished", result: resultOf(ending.lastMessage, request) };
      const next = "Check that the model's server reports usage, or choose another agent with --agent.";
      return failedOutcome("agent_unmetered", "Codex recorded no usage, so its spending cannot be capped.", next);
    }
    if (!exit) return { kind: "over_budget" };
    if (resumed && !ending.conversation && exit.stderr.includes("thread/resume failed")) {
      return converse(request, undefined, folder);
    }
    return ending.error && !exit.timedOut
      ? judgeError(ending.error, login.payer.name, seen.resetsAt)
      : failureOfExit("Codex", exit, exit.stderr, request);
  }

  return {
    sandboxed: true,

    probe: async () => (await prepare()).login.payer,

    run: (request) =>
      runInPrivateFolder(request, async (folder) =>
        request.budgetUsd > 0 ? converse(request, resumable(request)?.conversation, folder) : { kind: "over_budget" },
      ),
  };
}
