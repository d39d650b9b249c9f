import { isUtf8 } from "node:buffer";
import { existsSync, lstatSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { renameDatabase, setVariables } from "../../core/env-file.js";
import { badUsage } from "../../core/problems.js";
import { isFile, replaceFile, requireInside } from "../files.js";
import type { Job } from "../job.js";
import { type Checkout, record } from "./checkout.js";
import { databaseFiles, databaseOf } from "./databases.js";
import { placeholderValues, repoVariables, type Variables } from "./environment.js";
import { hashOf } from "./footprint.js";

/** Writes a file and remembers it as t3's, unless somebody has edited the one that was there. */
function write(
  { worktree: { path: root, footprint } }: Checkout,
  path: string,
  content: string | Buffer,
  mode?: number,
): void {
  const file = requireInside(root, join(root, path));
  const isUnedited = !existsSync(file) || footprint.written[path] === hashOf(file);
  replaceFile(file, content, mode);
  footprint.written[path] = isUnedited ? hashOf(file) : "edited";
}

/** Copies the files that git leaves out, each naming the ticket's database wherever it named the shared one. */
async function copyListed(job: Job, checkout: Checkout): Promise<void> {
  const { repo, worktree } = checkout;
  const { database, copy, path: source } = repo.config;
  const shared = database?.kind === "postgres" ? database.template : undefined;
  const own = (await databaseOf(job, repo))?.name;
  for (const path of await repo.git.untrackedMatching(copy)) {
    const isThere = lstatSync(join(worktree.path, path), { throwIfNoEntry: false });
    // A link is copied as the file that it leads to, or the ticket's edits would reach the original.
    if (isThere || !isFile(join(source, path)) || databaseFiles(repo).includes(path)) continue;
    const bytes = readFileSync(join(source, path));
    const content = shared && own && isUtf8(bytes) ? renameDatabase(bytes.toString(), shared, own) : bytes;
    write(checkout, path, content, statSync(join(source, path)).mode);
  }
}

/** A repository with one service also gets its port, so that starting it by hand takes the ticket's. */
function fileVariables({ repo }: Checkout, values: ReadonlyMap<string, string>): Variables {
  const [only, ...others] = Object.entries(repo.config.services).filter(([, { port }]) => port);
  const port = only && others.length === 0 ? values.get(`services.${only[0]}.port`) : undefined;
  return { ...(only && port && { [String(only[1].port)]: port }), ...repoVariables(repo, values) };
}

/** The overlay's `env_file`, or else `.env` if git ignores it, and any other env file that was copied. */
async function envFilesOf({ repo, git, worktree }: Checkout): Promise<string[]> {
  const copied = Object.keys(worktree.footprint.written).filter((path) =>
    /^\.env(\.(local|dev\w*)(\.local)?)?$/.test(path),
  );
  const { env_file } = repo.config;
  if (!env_file) return copied.includes(".env") || !(await git.isIgnored(".env")) ? copied : [".env", ...copied];
  if (!(await git.isTracked(env_file))) return [...new Set([join(env_file), ...copied])];
  throw badUsage(
    "bad_overlay",
    `${repo.name}: env_file ${env_file} is tracked by git, so a ticket's values would be committed.`,
    "Name a file that git ignores.",
  );
}

/** Puts the ticket's variables into its env files, changing no other line. */
export async function writeEnvFiles(job: Job, checkout: Checkout): Promise<void> {
  const variables = fileVariables(checkout, await placeholderValues(job));
  if (Object.keys(variables).length === 0) return;
  for (const path of await envFilesOf(checkout)) {
    const file = requireInside(checkout.worktree.path, join(checkout.worktree.path, path));
    const before = lstatSync(file, { throwIfNoEntry: false })?.isFile() ? readFileSync(file, "utf8") : "";
    const after = setVariables(before, variables);
    if (after !== before) write(checkout, path, after);
  }
  await record(job, checkout, { footprint: checkout.worktree.footprint });
}

export async function placeLocalFiles(job: Job, checkout: Checkout): Promise<void> {
  await copyListed(job, checkout);
  if (Object.keys(checkout.worktree.footprint.written).length > 0)
    await record(job, checkout, { footprint: checkout.worktree.footprint });
  await writeEnvFiles(job, checkout);
}
