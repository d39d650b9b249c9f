import { runCli } from "./surfaces/cli/cli.js";
import type { Backend, HookCaller } from "./surfaces/hooks/backend.js";

/** Connects the command line to this process. `bin/t3` calls it. */
export async function main(packageRoot: string): Promise<void> {
  const interruption = new AbortController();
  process.exitCode = await runCli({
    argv: process.argv.slice(2),
    env: process.env,
    cwd: process.cwd(),
    packageRoot,
    signal: interruption.signal,
    // Each stream costs a millisecond or two to set up, so none is touched until it is needed.
    get stdin() {
      return process.stdin;
    },
    get stdout() {
      return quiet(process.stdout);
    },
    get stderr() {
      return quiet(process.stderr);
    },
    async open(caller) {
      // The first signal stops work in good order. A second finds no handler, and ends the process.
      for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.once(signal, () => interruption.abort());
      return (await import("./compose.js")).createContext(caller);
    },
  });
}

/** The rest of t3, for the events that `bin/t3-hook` cannot answer alone. */
export const openHookBackend = async (hook: HookCaller): Promise<Backend> =>
  (await import("./surfaces/hooks/backend.js")).createBackend(hook, async (caller) =>
    (await import("./compose.js")).createContext(caller),
  );

/** A reader such as `head` may leave early. That is no reason to stop a delivery. */
const quiet = (stream: NodeJS.WriteStream) =>
  stream.listenerCount("error") > 0 ? stream : stream.on("error", () => {});
