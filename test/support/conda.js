import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { chmod, mkdir, mkdtemp, rm, stat, symlink } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { promisify } from "node:util";
import { processes } from "../../src/adapters/process/processes.js";

const run = promisify(execFile);

/** Not in the project, whose folder may be closed to the unprivileged user that runs a server. */
const cache = join(tmpdir(), `t3-programs-${process.getuid()}`);

/**
 * The folder that `install(folder)` filled, on this run or an earlier one. Installed programs cannot be moved, so each
 * attempt has a folder of its own and the first to finish is published as a link: a race or a crash spoils nothing.
 */
async function installOnce(name, install) {
  await mkdir(cache, { recursive: true });
  if ((await stat(cache)).uid !== process.getuid()) throw new Error(`${cache} is another user's. Remove it.`);
  await chmod(cache, 0o755);
  const published = join(cache, name);
  if (existsSync(published)) return published;

  const attempt = await mkdtemp(`${published}.`);
  try {
    await chmod(attempt, 0o755);
    await install(attempt);
    await symlink(basename(attempt), published);
  } catch (error) {
    await rm(attempt, { recursive: true, force: true });
    if (!existsSync(published)) throw error;
  }
  return published;
}

/** Installs one version of a conda-forge package, and returns the folder that holds its programs. */
export async function installFromConda(name, version) {
  const folder = await installOnce(`${name}-${version}`, async (attempt) => {
    const micromamba = processes.find("micromamba", process.env);
    if (!micromamba) {
      throw new Error(
        `This test installs ${name} with micromamba, which is not on PATH. See https://mamba.readthedocs.io.`,
      );
    }
    const source = ["--override-channels", "--channel", "conda-forge", `${name}==${version}`];
    await run(micromamba, ["create", "--yes", "--quiet", "--prefix", join(attempt, "env"), ...source]);
  });
  return join(folder, "env", "bin");
}

/** Options for `spawn`, and the owner to give a server's files. Gitea and Postgres refuse to run as root. */
export const unprivileged =
  process.getuid() === 0 ? { uid: 65534, gid: 65534 } : { uid: process.getuid(), gid: process.getgid() };
