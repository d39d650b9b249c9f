import { randomUUID } from "node:crypto";
import type { LoginChoice } from "../../../core/ports/adapters.js";
import type { Environment, Processes } from "../../../core/ports/processes.js";
import type { Runner, RunOutcome, RunRequest } from "../../../core/ports/runner.js";
import { failureOfExit, resumable, runInPrivateFolder } from "../run.js";
import { confine } from "./confinement.js";
import { createEventReader } from "./events.js";
import { inspectInstallation } from "./installation.js";
import { chooseLogin, type Login, withSwitches } from "./login.js";
import { conversationIsGone, judge } from "./outcome.js";
import { removePlaceholders } from "./placeholders.js";

interface ClaudeOptions {
  model: string | undefined;
  login: LoginChoice;
  userEnv: Environment;
}

const streaming = ["--input-format=stream-json", "--output-format=stream-json", "--include-partial-messages"];

/** Without `client_composed`, a ticket that says `@path` would attach that file, and `/name` would run a command. */
const promptMessage = (content: string) =>
  `${JSON.stringify({ type: "user", message: { role: "user", content }, client_composed: true })}\n`;

/** Drives the Claude Code that is on the user's PATH. */
export function createClaudeRunner({ model, login: choice, userEnv }: ClaudeOptions, processes: Processes): Runner {
  let ready: { program: string; login: Login } | undefined;

  async function prepare() {
    const { program, savedLogin } = await inspectInstallation(userEnv, processes);
    ready = { program, login: chooseLogin(choice, userEnv, savedLogin) };
    return ready;
  }

  async function converse(request: RunRequest, resume: RunRequest["resume"], folder: string): Promise<RunOutcome> {
    const { program, login } = ready ?? (await prepare());
    const conversation = resume?.conversation ?? randomUUID();
    request.onEvent({ kind: "conversation", id: conversation });

    const confined = await confine(request, { ...withSwitches(request.env, userEnv), ...login.env }, folder);
    const reader = createEventReader(request.cwd, resume?.costUsd ?? 0, (event) => request.onEvent(event));
    const exit = await processes.supervise({
      program,
      args: [
        "--print",
        "--verbose",
        ...streaming,
        ...confined.args,
        // Claude Code refuses to start on a schema that names a draft newer than its validator's.
        `--json-schema=${JSON.stringify({ ...request.resultSchema, $schema: undefined })}`,
        `--max-budget-usd=${request.budgetUsd}`,
        ...(model ? [`--model=${model}`] : []),
        ...(resume ? [`--resume=${conversation}`, "--allow-account-switch"] : [`--session-id=${conversation}`]),
      ],
      cwd: request.cwd,
      env: { ...confined.env, CLAUDE_CODE_STARTUP_FAILURE_RESULTS: "1" },
      input: promptMessage(request.prompt),
      timeoutMs: request.timeoutMs,
      signal: request.signal,
      onLine: (line, stream) => stream === "stdout" && reader.read(line),
    });

    if (resume && conversationIsGone(reader.ending)) return converse(request, undefined, folder);
    const outcome = exit.timedOut ? undefined : judge(reader.ending, login.payer.name);
    return outcome ?? failureOfExit("Claude Code", exit, exit.stderr, request);
  }

  return {
    sandboxed: true,

    probe: async () => (await prepare()).login.payer,

    run: (request) =>
      runInPrivateFolder(request, async (folder) => {
        if (request.budgetUsd <= 0) return { kind: "over_budget" };
        return converse(request, resumable(request), folder).finally(() => removePlaceholders(request.cwd));
      }),
  };
}
