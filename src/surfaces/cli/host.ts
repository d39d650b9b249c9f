import type { Readable, Writable } from "node:stream";
import type { Environment } from "../../core/ports/processes.js";
import type { Caller, Context } from "../../runtime/context.js";

export type Output = Writable & { isTTY?: boolean; columns?: number };

/** The process that the command line runs in. */
export interface Host {
  argv: readonly string[];
  env: Environment;
  cwd: string;
  packageRoot: string;
  signal: AbortSignal;
  stdin: Readable & { isTTY?: boolean };
  stdout: Output;
  stderr: Output;
  open(caller: Caller): Promise<Context>;
}
