import type { Environment } from "../../core/ports/processes.js";
import type { Caller, Context, Streams } from "../../runtime/context.js";
import type { Progress } from "./progress.js";

export type Output = Streams["stdout"];

/** The process that the command line runs in. */
export interface Host extends Streams {
  argv: readonly string[];
  env: Environment;
  cwd: string;
  packageRoot: string;
  signal: AbortSignal;
  /** In place of the usual, where a surface runs a command line for somebody. */
  progress?: Progress;
  open(caller: Caller): Promise<Context>;
}
