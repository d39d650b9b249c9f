import { hash } from "node:crypto";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  utimesSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { withLock } from "../../store/locks.js";
import { isFile } from "../files.js";
import type { Job } from "../job.js";
import { lifecycleCommands } from "../projects/detect.js";
import type { Repo } from "../projects/project.js";
import { type CommandFailure, runCommands, type Site } from "./project-code.js";

const WARM_COPIES = 2;

/** How to skip one install command: the files that decide what it makes, and the folders that it makes. */
interface Seed {
  install: string;
  lockfiles: string[];
  foldersIn(root: string): string[];
  /** What the install command would have run for the project itself. */
  afterwards: string[];
}

const nodeLockfiles = [
  "package-lock.json",
  "npm-shrinkwrap.json",
  "pnpm-lock.yaml",
  "yarn.lock",
  "bun.lock",
  "bun.lockb",
];

/** A monorepo has a `node_modules` in each package too. */
function nodeModulesUnder(root: string, folder = ".", depth = 3): string[] {
  return readdirSync(join(root, folder), { withFileTypes: true })
    .filter((entry) => entry.isDirectory() && !entry.name.startsWith("."))
    .flatMap(({ name }) =>
      name === "node_modules"
        ? [join(folder, name)]
        : depth > 0
          ? nodeModulesUnder(root, join(folder, name), depth - 1)
          : [],
    );
}

function seedOf({ config: { seed }, commands }: Repo, cwd: string): Seed | undefined {
  if (seed !== undefined) return seed ? { ...seed, foldersIn: () => seed.folders, afterwards: [] } : undefined;
  const install = commands.setup.find((command) =>
    /^(npm (ci|install|i)|(pnpm|yarn|bun) install|yarn)( --[\w=-]+)*$/.test(command),
  );
  if (!install || !nodeLockfiles.some((name) => isFile(join(cwd, name)))) return undefined;
  const afterwards = install.includes("--ignore-scripts") ? [] : lifecycleCommands(cwd, install.split(" ")[0] ?? "npm");
  return {
    install,
    lockfiles: [...nodeLockfiles, "package.json", ".npmrc", ".nvmrc"],
    foldersIn: (root) => nodeModulesUnder(root),
    afterwards,
  };
}

/** Copy-on-write where the file system has it. Never hard links, through which an edit would reach every ticket. */
async function copyFolders({ context }: Job, seed: Seed, from: string, to: string): Promise<boolean> {
  const flags = process.platform === "darwin" ? ["-cRp"] : ["-a", "--reflink=auto"];
  for (const folder of seed.foldersIn(from)) {
    mkdirSync(dirname(join(to, folder)), { recursive: true });
    const args = [...flags, join(from, folder), join(to, folder)];
    const launch = { program: "cp", args, cwd: "/", env: { PATH: "/usr/bin:/bin" }, signal: context.signal };
    if ((await (await context.adapters.processes()).supervise(launch)).code !== 0) return false;
  }
  return true;
}

async function keepWarmCopy(job: Job, cwd: string, seed: Seed, warm: string): Promise<void> {
  mkdirSync(dirname(warm), { recursive: true });
  const draft = mkdtempSync(`${warm}-`);
  if (await copyFolders(job, seed, cwd, draft)) renameSync(draft, warm);
  else rmSync(draft, { recursive: true, force: true });

  const copies = readdirSync(dirname(warm)).map((name) => join(dirname(warm), name));
  const oldest = copies.sort((a, b) => statSync(b).mtimeMs - statSync(a).mtimeMs).slice(WARM_COPIES);
  for (const copy of oldest) rmSync(copy, { recursive: true, force: true });
}

async function install(job: Job, site: Site, seed: Seed, pristine: boolean): Promise<CommandFailure | undefined> {
  const { repo, cwd } = site;
  const contents = seed.lockfiles.map((name) =>
    isFile(join(cwd, name)) ? hash("sha256", readFileSync(join(cwd, name))) : "",
  );
  const shelf = join(job.context.home, "warm", hash("sha1", `${job.project.overlay.id} ${repo.config.path}`));
  const warm = join(shelf, hash("sha1", JSON.stringify([seed.install, process.version, process.arch, contents])));

  // Tickets that start together wait for the first one's install, and then copy it.
  const first = await withLock(job.context, shelf, async () => {
    if (existsSync(warm) || !pristine) return undefined;
    const failure = await runCommands(job, site, [seed.install]);
    if (!failure) await keepWarmCopy(job, cwd, seed, warm);
    return { failure };
  });
  if (first) return first.failure;
  if (!existsSync(warm)) return runCommands(job, site, [seed.install]);

  job.context.audience.activity(`Copying ${repo.name}'s dependencies`);
  utimesSync(warm, new Date(), new Date());
  const isSeeded = (await copyFolders(job, seed, warm, cwd)) && !(await runCommands(job, site, seed.afterwards));
  return isSeeded ? undefined : runCommands(job, site, [seed.install]);
}

/**
 * Runs a repository's setup commands, copying a warm install in place of the install command when the lockfiles match.
 * Only a `pristine` worktree, which holds the base and nothing that an agent wrote, may leave a warm copy for others.
 */
export async function runSetupCommands(
  job: Job,
  site: Site,
  { pristine }: { pristine: boolean },
): Promise<CommandFailure | undefined> {
  const seed = seedOf(site.repo, site.cwd);
  for (const command of site.repo.commands.setup) {
    const canSeed =
      seed?.install === command && !seed.foldersIn(site.cwd).some((folder) => existsSync(join(site.cwd, folder)));
    const failure = await (canSeed ? install(job, site, seed, pristine) : runCommands(job, site, [command]));
    if (failure) return failure;
  }
  return undefined;
}
