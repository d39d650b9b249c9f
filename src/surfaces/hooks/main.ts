import { readFileSync, writeFileSync } from "node:fs";
import type { Backend, HookCaller } from "./backend.js";
import { runHook } from "./hook.js";

interface Program {
  openHookBackend(caller: HookCaller): Promise<Backend>;
}

/** Connects the hook to this process. `bin/t3-hook` calls it, with a way to load the rest of t3. */
export async function main(packageRoot: string, loadProgram: () => Promise<Program>): Promise<void> {
  const { code, stdout, stderr } = await runHook({
    input: readFileSync(0, "utf8"),
    env: process.env,
    cwd: process.env.PWD ?? "/",
    openBackend: async (caller) => (await loadProgram()).openHookBackend({ ...caller, packageRoot }),
  });
  if (stdout) writeFileSync(1, stdout);
  if (stderr) writeFileSync(2, stderr);
  process.exitCode = code;
}
