import { lstat, readFile } from "node:fs/promises";
import { isAbsolute, join } from "node:path";
import { jsonOrText } from "../../core/json.js";
import type { Environment, Processes } from "../../core/ports/processes.js";
import type { Runner, RunOutcome, RunRequest } from "../../core/ports/runner.js";
import { failed, failedOutcome } from "../../core/problems.js";
import { clip, oneLine, tail } from "../../core/text.js";
import { metered } from "../../core/usage.js";
import { failureOfExit, runInPrivateFolder } from "./run.js";

const LARGEST_RESULT_BYTES = 1024 * 1024;
const LONGEST_TEXT = 4000;
const NOT_FOUND = 127;

/** The first word, unless the shell would expand it or it is a path inside a worktree that does not exist yet. */
function plainProgram(command: string): string | undefined {
  const word = /^\s*([\w./+-]+)(?:\s*$|\s+[^\s(])/.exec(command)?.[1];
  return word && (isAbsolute(word) || !word.includes("/")) ? word : undefined;
}

function reportCost(result: unknown, request: RunRequest): void {
  const costUsd = result instanceof Object && "cost_usd" in result ? result.cost_usd : undefined;
  if (typeof costUsd !== "number" || !Number.isFinite(costUsd) || costUsd < 0) return;
  request.onEvent({
    kind: "usage",
    usage: { costUsd, inputTokens: 0, cacheReadTokens: 0, outputTokens: 0, model: null },
  });
}

async function readResult(file: string, request: RunRequest): Promise<RunOutcome> {
  const stats = await lstat(file).catch(() => undefined);
  if (!stats) return { kind: "finished", result: undefined };
  if (!stats.isFile() || stats.size > LARGEST_RESULT_BYTES) {
    return failedOutcome(
      "agent_result_refused",
      `The agent command's result is ${stats.isFile() ? "larger than 1 MB" : "not a regular file"}.`,
      "Make the command write at most 1 MB of JSON to the file named by T3_RESULT.",
    );
  }
  const result = jsonOrText(new TextDecoder().decode(await readFile(file)));
  reportCost(result, request);
  return { kind: "finished", result };
}

/** Runs any shell command as the agent. `userEnv` is only where `probe` looks for its program. */
export function createCommandRunner(command: string, processes: Processes, userEnv: Environment = process.env): Runner {
  return {
    sandboxed: false,

    async probe() {
      const program = plainProgram(command);
      if (program && !processes.find(program, userEnv)) {
        // Only the shell knows its own keywords and builtins.
        const args = ["-c", 'command -v -- "$0"', program];
        const { code } = await processes.capture({ program: "/bin/sh", args, cwd: "/", env: { PATH: userEnv.PATH } });
        if (code !== 0) {
          throw failed(
            "agent_missing",
            `The agent command starts with ${program}, which was not found.`,
            "Install it, or choose another agent with --agent.",
          );
        }
      }
      return metered(`command:${command}`, "whatever account the command uses");
    },

    run: (request) =>
      runInPrivateFolder(request, async (folder) => {
        const resultFile = join(folder, "result.json");
        const exit = await processes.supervise({
          program: "/bin/sh",
          args: ["-c", command],
          cwd: request.cwd,
          env: { ...request.env, T3_PHASE: request.phase, T3_RESULT: resultFile },
          input: request.prompt,
          timeoutMs: request.timeoutMs,
          signal: request.signal,
          onLine: (line) => request.onEvent({ kind: "text", text: clip(line, LONGEST_TEXT) }),
        });
        // Read first: a run that failed may still have cost something.
        const outcome = await readResult(resultFile, request);
        if (exit.code === NOT_FOUND && /^\s*\.\.?\//.test(command)) {
          return failedOutcome(
            "agent_missing",
            `The agent command starts in ${request.cwd}, and the shell there says: ${oneLine(tail(exit.log, 200))}`,
            'Give its whole path, as in --agent "command:$PWD/agent.sh".',
          );
        }
        return exit.code === 0 && !exit.timedOut
          ? outcome
          : failureOfExit("The agent command", exit, exit.log, request);
      }),
  };
}
