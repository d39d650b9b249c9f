import { existsSync, lstatSync, readFileSync, realpathSync, statSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import picomatch from "picomatch";
import { once } from "../../core/async.js";
import { badUsage, refused } from "../../core/problems.js";
import {
  type FileGate,
  fileGates,
  isWaived,
  type Limits,
  MAIN_CLONE_GATE,
  qualityGates,
} from "../../core/quality/gates.js";
import { isGenerated, isSource, subjectFinder } from "../../core/quality/paths.js";
import { suggest } from "../../core/suggest.js";
import type { Context } from "../../runtime/context.js";

export interface GateRequest extends Limits {
  name: string;
  paths: string[];
  exclude: string[];
  base?: string | undefined;
}

export interface Report {
  /** How many were looked at. */
  files: number;
  findings: { path: string; line: number; message: string }[];
}

export async function requireCheckout({ adapters, cwd }: Context) {
  const git = await adapters.git();
  const checkout = await git.describeCheckout(cwd);
  if (checkout) return { ...checkout, repository: git.repository(checkout.top) };
  throw badUsage("no_repository", `${cwd} is not in a git repository.`, "Run this inside one.");
}

/** A repository's first commit has nowhere else to be made. */
async function refuseMainClone(context: Context): Promise<Report> {
  const { top, gitDirectory, repository } = await requireCheckout(context);
  if (existsSync(join(gitDirectory, "commondir")) || !(await repository.resolve("HEAD")))
    return { files: 0, findings: [] };
  throw refused(
    "main_clone",
    `${top} is the main clone, which takes no commits.`,
    "Work in a worktree: t3 workspace ticket TICKET makes one, and so does git worktree add.",
  );
}

/** A file stands for itself, tracked or not, and a folder for the tracked files in it. */
async function expand(cwd: string, top: string, typed: string, tracked: () => Promise<string[]>): Promise<string[]> {
  const absolute = resolve(cwd, typed);
  if (!existsSync(absolute)) throw badUsage("file_not_found", `There is nothing at ${absolute}.`, "Check the path.");
  const path = relative(top, realpathSync(absolute));
  if (!statSync(absolute).isDirectory()) return [path];
  const files = (await tracked()).filter((file) => !path || file.startsWith(`${path}/`));
  if (files.length > 0) return files;
  throw badUsage("file_not_found", `Git tracks no file in ${absolute}.`, "Run git add there first, or name the files.");
}

async function inspectFiles(context: Context, gate: FileGate, request: GateRequest): Promise<Report> {
  const { name, paths, exclude, base } = request;
  const { top, repository } = await requireCheckout(context);
  const baseSha = base && (await repository.resolve(`${base}^{commit}`));
  if (base && !baseSha) throw badUsage("bad_usage", `--base: there is no commit ${base}.`, "Fetch it first.");
  const tracked = once(() => repository.trackedFiles());
  const findSubject = once(async () => subjectFinder(await tracked()));
  const named = await Promise.all(
    (paths.length > 0 ? paths : [top]).map((path) => expand(context.cwd, top, path, tracked)),
  );
  const isExcluded = picomatch(
    exclude.flatMap((glob) => [glob, `${glob.replace(/\/$/, "")}/**`]),
    { dot: true },
  );

  const report: Report = { files: 0, findings: [] };
  for (const path of new Set(named.flat())) {
    if (!isSource(path) || !gate.reads(path) || isExcluded(path)) continue;
    if (!lstatSync(join(top, path), { throwIfNoEntry: false })?.isFile()) continue;
    const text = readFileSync(join(top, path), "utf8");
    if (isGenerated(text)) continue;
    const parse = await context.adapters.sourceParser();
    const source = parse(text, path);
    const earlier = once(async () => (baseSha ? parse(await repository.readFile(baseSha, path), path) : undefined));
    const subject = async () => (await findSubject())(path, source.imports());
    const objections = await gate.inspect({ path, source, earlier, subject }, request);
    const lines = text.split("\n");
    report.files++;
    for (const [line, message] of new Map(objections.map((found) => [found.join(), found])).values())
      if (!isWaived(name, lines, line)) report.findings.push({ path, line, message });
  }
  report.findings.sort((one, other) => one.path.localeCompare(other.path) || one.line - other.line);
  return report;
}

/** Needs git, and neither the store nor an overlay. `next` says what to do about the findings. */
export async function runGate(context: Context, request: GateRequest): Promise<Report & { next?: string }> {
  const { name } = request;
  if (name === MAIN_CLONE_GATE) return refuseMainClone(context);
  const gate = new Map<string, FileGate>(Object.entries(fileGates)).get(name);
  if (gate) return { ...(await inspectFiles(context, gate, request)), next: gate.next };
  const names = qualityGates.map((known) => known.name);
  throw badUsage("unknown_gate", `There is no gate ${name}.`, suggest(name, names, "t3 hook list names them."));
}
