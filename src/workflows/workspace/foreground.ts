import type { Launch } from "../../core/ports/processes.js";
import type { Job } from "../job.js";

/** Runs a program for a person to watch, on their terminal if the surface has one, and gives its exit code. */
export async function runInForeground({ context }: Pick<Job, "context">, launch: Launch): Promise<number> {
  const processes = await context.adapters.processes();
  if (context.audience.yieldTerminal()) return processes.attach(launch);
  return (await processes.supervise({ ...launch, onLine: (line) => context.audience.output(line) })).code;
}
