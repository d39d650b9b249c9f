import type { ChildProcess, ChildProcessWithoutNullStreams } from "node:child_process";
import { once } from "node:events";
import { constants } from "node:os";
import { withoutTokens } from "../../core/environment.js";
import type { Exit, Launch } from "../../core/ports/processes.js";
import { LONGEST_TIMER_MS } from "../../core/time.js";
import { signal } from "./identity.js";
import { createLineSplitter, createTail } from "./output.js";

export const KEPT_CHARACTERS = 64_000;
const GRACE_MS = 2000;

/** A running child that leads a process group of its own. */
type Child = ChildProcessWithoutNullStreams & { pid: number };
type Streams = Pick<Child, "stdout" | "stderr">;

export const exitCodeOf = ({ signalCode, exitCode }: ChildProcess): number =>
  signalCode ? 128 + constants.signals[signalCode] : Number(exitCode);

/** Waits for the work, but no longer than the grace period and one more look at the pipes. */
async function withinGrace(work: Promise<unknown>): Promise<void> {
  let timer: NodeJS.Timeout | undefined;
  await Promise.race([work, new Promise((resolve) => (timer = setTimeout(() => setImmediate(resolve), GRACE_MS)))]);
  clearTimeout(timer);
}

/** Reads both streams until they close. An error thrown by the listener goes to `onError`, not to the event loop. */
function readOutput(streams: Streams, { onLine }: Launch, keep: number, onError: (error: unknown) => void) {
  const kept = { stdout: createTail(keep), stderr: createTail(keep), log: createTail(KEPT_CHARACTERS) };
  const read = async (stream: "stdout" | "stderr") => {
    const lines = createLineSplitter((line) => {
      try {
        onLine?.(line, stream);
      } catch (error) {
        onError(error);
      }
    });
    streams[stream].setEncoding("utf8").on("data", (text: string) => {
      kept[stream].add(text);
      kept.log.add(text);
      if (onLine) lines.add(text);
    });
    await once(streams[stream], "close").catch(onError);
    lines.end();
  };
  return { ...kept, closed: Promise.all([read("stdout"), read("stderr")]) };
}

/** Collects a child's output until it has ended. `sweep` ends whatever it leaves behind. */
export async function collect(
  child: Child,
  streams: Streams,
  launch: Launch,
  keep: number,
  sweep?: () => void,
): Promise<Exit> {
  const broken = new AbortController();
  const output = readOutput(streams, launch, keep, (error) => broken.abort(error));
  // A program need not read its input.
  child.stdin.on("error", () => {}).end(launch.input);

  const exited = once(child, "exit");
  let stopped: Promise<void> | undefined;
  const stop = () => {
    if (stopped) return;
    signal(-child.pid, "SIGTERM");
    // A shell ends at once, so the grace lasts until its children have let go of the pipes too.
    stopped = withinGrace(Promise.all([exited, output.closed])).then(() => void signal(-child.pid, "SIGKILL"));
  };
  let timedOut = false;
  const timeOut = () => {
    timedOut = true;
    stop();
  };
  const timer = launch.timeoutMs ? setTimeout(timeOut, Math.min(launch.timeoutMs, LONGEST_TIMER_MS)) : undefined;
  const aborts = launch.signal ? [launch.signal, broken.signal] : [broken.signal];
  for (const abort of aborts) abort.addEventListener("abort", stop);
  if (launch.signal?.aborted) stop();

  await exited;
  clearTimeout(timer);
  for (const abort of aborts) abort.removeEventListener("abort", stop);
  await stopped;
  sweep?.();
  // A daemon that got away, such as an SSH control master, may hold the pipes open for ever.
  await withinGrace(output.closed);
  for (const stream of [...child.stdio, streams.stdout, streams.stderr]) stream?.destroy();
  await output.closed;
  for (const abort of aborts) abort.throwIfAborted();

  const code = exitCodeOf(child);
  // These two end up in errors and the store. `stdout` is the program's answer, which may be a token by design.
  const stderr = withoutTokens(output.stderr.text(), launch.env);
  const log = withoutTokens(output.log.text(), launch.env);
  return { code, stdout: output.stdout.text(), stderr, log, timedOut };
}
