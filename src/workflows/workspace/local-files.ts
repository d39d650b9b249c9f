import { isUtf8 } from "node:buffer";
import { lstatSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { renameDatabase, setVariables } from "../../core/env-file.js";
import { badUsage } from "../../core/problems.js";
import { isFile, replaceFile, requireInside } from "../files.js";
import type { Job } from "../job.js";
import { amendFootprint, type Checkout } from "./checkout.js";
import { databaseFiles, databaseOf } from "./databases.js";
import { placeholderValues, repoVariables, type Variables } from "./environment.js";
import { noteWriting } from "./footprint.js";

/** Writes a file and remembers it as t3's. */
function write(job: Job, checkout: Checkout, path: string, content: string | Buffer, mode?: number): Promise<void> {
  const root = checkout.worktree.path;
  const file = requireInside(root, join(root, path));
  return amendFootprint(job, checkout, (footprint) =>
    noteWriting(root, footprint, path, () => replaceFile(file, content, mode)),
  );
}

const isEnvFile = (path: string) => /(^|\/)\.env(\.[^/]*)?$/.test(path);

/** In any other encoding, t3 would garble the file or leave the shared database's name in it. */
function requireUtf8(file: string, bytes: Buffer): void {
  if (!isUtf8(bytes) || bytes.includes(0))
    throw badUsage("not_utf8", `${file} is not UTF-8 text.`, "Save it with the UTF-8 encoding.");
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
    if (own && isEnvFile(path)) requireUtf8(join(source, path), bytes);
    const content = shared && own && isUtf8(bytes) ? renameDatabase(bytes.toString(), shared, own) : bytes;
    await write(job, checkout, path, content, statSync(join(source, path)).mode);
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
    const bytes = lstatSync(file, { throwIfNoEntry: false })?.isFile() ? readFileSync(file) : Buffer.alloc(0);
    requireUtf8(file, bytes);
    const text = setVariables(bytes.toString(), variables);
    if (text !== bytes.toString()) await write(job, checkout, path, text);
  }
}

export async function placeLocalFiles(job: Job, checkout: Checkout): Promise<void> {
  await copyListed(job, checkout);
  await writeEnvFiles(job, checkout);
}
