import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";

/** Builds the bundle once, so that no test that starts `bin/t3` spends its patience on that. */
export default function buildFirst() {
  const t3 = fileURLToPath(new URL("../../bin/t3", import.meta.url));
  execFileSync(process.execPath, [t3, "--version"], { env: {} });
}
