import { execFile } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { projectRoot } from "./scratch.js";

/**
 * Installs one exact version of an npm package under `.cache/`, unless it is there already, and returns the package's
 * folder. Its programs are in `../.bin` of the enclosing `node_modules`. Installing beside the final place and then
 * renaming means that no test ever sees half of a package, however many ask at once.
 */
export async function npmTool(name, version) {
  const cache = join(projectRoot, ".cache", "npm");
  const prefix = join(cache, `${name.replace("/", "+")}@${version}`);
  if (!existsSync(prefix)) {
    mkdirSync(cache, { recursive: true });
    const staging = mkdtempSync(join(cache, "installing-"));
    try {
      const args = ["install", "--prefix", staging, "--no-audit", "--no-fund", `${name}@${version}`];
      await promisify(execFile)("npm", args, { cwd: staging });
      renameSync(staging, prefix);
    } catch (error) {
      if (!existsSync(prefix)) throw error;
    } finally {
      rmSync(staging, { recursive: true, force: true });
    }
  }
  return join(prefix, "node_modules", name);
}
