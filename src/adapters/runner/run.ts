import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import * as z from "zod";
import type { Exit } from "../../core/ports/processes.js";
import type { RunOutcome, RunRequest } from "../../core/ports/runner.js";
import { failedOutcome, Failure, messageOf } from "../../core/problems.js";
import { npmMirrorSettings } from "../../core/registries.js";
import { count, inert, tail } from "../../core/text.js";

const SHOWN_CHARACTERS = 2000;

/** Explains a program that crashed or ran out of time, with the end of what it printed. */
export function failureOfExit(name: string, exit: Exit, output: string, { timeoutMs }: RunRequest): RunOutcome {
  const ending = tail(inert(output).trim(), SHOWN_CHARACTERS);
  const printed = ending ? ` It printed:\n${ending}` : "";
  if (exit.timedOut) {
    const message = `${name} was stopped after ${count(timeoutMs / 1000, "second")}.${printed}`;
    return failedOutcome("agent_timed_out", message, "Run the same command again to continue, or split the ticket.");
  }
  const message = `${name} exited with code ${exit.code}.${printed}`;
  return failedOutcome("agent_failed", message, "Fix the cause, then run the same command again.");
}

/** Gives a run a private temporary folder for as long as it lasts, and rejects only when it is aborted. */
export async function runInPrivateFolder(
  request: RunRequest,
  run: (folder: string) => Promise<RunOutcome>,
): Promise<RunOutcome> {
  try {
    const folder = await mkdtemp(join(request.env.TMPDIR || tmpdir(), "t3-"));
    return await run(folder).finally(() => rm(folder, { recursive: true, force: true }));
  } catch (error) {
    request.signal.throwIfAborted();
    const problem = error instanceof Failure ? error.problems[0] : undefined;
    return problem ? { kind: "failed", problem } : failedOutcome("agent_failed", messageOf(error), "Run t3 doctor.");
  }
}

/** Stands in for the user's `.npmrc`, which an agent's sandbox hides. */
export async function npmMirrorFile({ env }: RunRequest, folder: string): Promise<string> {
  const file = join(folder, "npmrc");
  await writeFile(file, await npmMirrorSettings(env.HOME || homedir(), env));
  return file;
}

/** What is worth resuming. An agent would take another runner's id for the title of one of the user's conversations. */
export const resumable = ({ resume }: RunRequest): RunRequest["resume"] =>
  z.uuid().safeParse(resume?.conversation).success ? resume : undefined;
