import { readFileSync, statSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import picomatch from "picomatch";
import { type ModuleScore, reportSchema, scoreModule } from "../../core/mutation.js";
import { isWithin } from "../../core/paths.js";
import { badUsage, failed } from "../../core/problems.js";
import { count, shellWord } from "../../core/text.js";
import type { Context } from "../../runtime/context.js";
import { refuseStrangersCode } from "../deliver/agent-run.js";
import { isFile } from "../files.js";
import { jobFor } from "../job.js";
import { ticketIfAny } from "../plugin/situation.js";
import type { Repo } from "../projects/project.js";
import { locateCheckout } from "../publish/push-branch.js";
import { checkoutHere } from "../workspace/here.js";
import { type CommandFailure, runOutsideTicket } from "../workspace/project-code.js";
import { openWorkspace } from "../workspace/provision.js";
import { runWatched } from "../workspace/watching.js";

export interface MutationRequest {
  paths: string[];
  all: boolean;
  base?: string | undefined;
}

/** The checkout that the caller is in. */
interface Site {
  repo: Repo;
  top: string;
  gitDirectory: string;
  /** What the work here started from. */
  start(): Promise<string>;
  /** Runs a shell command as a check is run. */
  run(command: string): Promise<CommandFailure | undefined>;
}

async function findSite(context: Context): Promise<Site> {
  const ticket = await ticketIfAny(context);
  if (!ticket) {
    const { repo, checkout, ...rest } = await locateCheckout(context);
    return {
      repo,
      ...checkout,
      start: async () => (await repo.base()).sha,
      run: (command) =>
        runOutsideTicket({ context, ...rest }, command, {
          program: "/bin/sh",
          args: ["-c", command],
          cwd: checkout.top,
          env: { CI: "true" },
        }),
    };
  }
  const job = await jobFor(context, ticket);
  await refuseStrangersCode(job);
  const checkout = checkoutHere(job, await openWorkspace(job, { anyBranch: true }), undefined);
  if (!checkout) throw badUsage("no_repository", "This is not one of the ticket's worktrees.", "Run it inside one.");
  const { path, git_dir, base_sha } = checkout.worktree;
  return {
    repo: checkout.repo,
    top: path,
    gitDirectory: git_dir ?? "",
    start: async () => base_sha,
    run: (command) => runWatched(job, checkout, [command]),
  };
}

function namedModule({ cwd }: Context, { top }: Site, path: string): string {
  const file = resolve(cwd, path);
  if (isFile(file) && isWithin(file, top)) return relative(top, file);
  throw badUsage("no_file", `${path} is not a file in ${top}.`, "Check the path.");
}

/** The overlay's safety modules: all of them, or those that differ from the base, committed or not. */
async function safetyModules(context: Context, site: Site, { all, base }: MutationRequest): Promise<string[]> {
  const { repo, top } = site;
  const { modules } = repo.config.mutation;
  if (modules.length === 0)
    throw badUsage(
      "no_modules",
      `The overlay names no safety modules for ${repo.name}.`,
      'Set "mutation": { "modules": [GLOB] } for it, or name the files: t3 mutation run FILE',
    );
  const { head, changed, untracked } = await repo.worktree(top, site.gitDirectory).status();

  async function committed() {
    const start = base ? await repo.git.resolve(base) : await site.start();
    const fork = start && (await repo.git.mergeBase(start, head));
    if (fork) return repo.git.changedFiles(fork, head);
    throw badUsage("unknown_base", `This branch shares no commit with ${base ?? "its base"}.`, "Name one with --base.");
  }
  const files = await (all ? (await context.adapters.git()).repository(top).trackedFiles() : committed());
  const isSafety = picomatch(modules, { dot: true });
  return [...files, ...changed, ...untracked].filter((path) => isSafety(path) && isFile(join(top, path)));
}

/** Stryker takes a list of globs, in which `?` stands for any character that would mean something there. */
function strykerOn(paths: readonly string[]): string {
  const globs = paths.map((path) => path.replace(/[^\w./-]/g, "?")).join();
  // Not through npx, which would ask the registry about a program that the project lacks.
  return `PATH="$PWD/node_modules/.bin:$PATH" stryker run --reporters json ${shellWord(`--mutate=${globs}`)}`;
}

function readReport(file: string) {
  try {
    return reportSchema.parse(JSON.parse(readFileSync(file, "utf8")));
  } catch (error) {
    const next = 'Have the tool write mutation-testing-report-schema\'s JSON, or set "report": false.';
    throw failed("bad_report", `${file} is not a mutation report.`, next, error);
  }
}

const changeTime = (file: string) => statSync(file, { throwIfNoEntry: false, bigint: true })?.ctimeNs;

/** Has the tool mutate the modules, and reads how their tests did. */
export async function runMutation(context: Context, request: MutationRequest) {
  const site = await findSite(context);
  const { command, report, min_score } = site.repo.config.mutation;
  const named = request.paths.map((path) => namedModule(context, site, path));
  const paths = [...new Set(named.length > 0 ? named : await safetyModules(context, site, request))].toSorted();
  if (paths.length === 0 && request.all)
    throw badUsage("no_modules", "No file matches the overlay's safety modules.", 'Correct "mutation" in the overlay.');
  const scored = (modules: ModuleScore[]) => ({ min_score, modules });
  if (paths.length === 0) return scored([]);

  const file = report && join(site.top, report);
  const before = file && changeTime(file);
  context.audience.note(`Mutating ${count(paths.length, "module")}: ${paths.join(", ")}`);
  const words = paths.map((path) => shellWord(path.replace(/^-/, "./-")));
  const failure = await site.run(command ? `set -- ${words.join(" ")}; ${command}` : strykerOn(paths));
  if (failure) {
    const next = command ? "See what it printed." : 'The project needs Stryker, or the overlay a "mutation" command.';
    throw failed("mutation_failed", `The mutation tool failed:\n${failure.log}`, next);
  }
  if (!file) return scored(paths.map((path) => ({ path, killed: 0, score: null, survivors: [] })));

  if (changeTime(file) === before)
    throw failed("no_report", `The tool did not write ${file}.`, 'Set "report" under "mutation" in the overlay.');
  const results = readReport(file);
  const modules = paths.map((path) => scoreModule(results, path));
  if (modules.some(({ score }) => score !== null)) return scored(modules);
  throw failed("no_mutants", `The tool tried no mutant of ${paths.join(", ")}.`, `See ${file}`);
}
