import { cpSync, existsSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Overlay } from "../../core/overlay.js";
import type { Launch } from "../../core/ports/processes.js";
import { badUsage } from "../../core/problems.js";
import { count, shellWord, shortSha } from "../../core/text.js";
import { recordEvidence } from "../../store/evidence.js";
import { expandPath } from "../files.js";
import { type Job, nameOf } from "../job.js";
import { dockerEnvironment } from "../services/compose.js";
import { startServices } from "../services/stack.js";
import { viewServices } from "../services/view.js";
import { type Checkout, uncommitted } from "./checkout.js";
import { strangersCode } from "./confinement.js";
import { runInForeground } from "./foreground.js";
import { checkoutHere } from "./here.js";
import { bareLaunchOf, launchOf, shell } from "./project-code.js";
import { watching } from "./watching.js";

export interface E2eOptions {
  docker: boolean;
  updateSnapshots: boolean;
  args: readonly string[];
}

export interface E2eRun {
  passed: boolean;
  base_url: string;
  artifacts: string;
  screenshots: string[];
}

type E2eConfig = NonNullable<Overlay["e2e"]>;

/** The named service, or else the last that has a port, which is usually the one in front. */
async function baseUrl(job: Job, { service }: E2eConfig): Promise<string> {
  const running = (await viewServices(job)).filter(({ url }) => url);
  const lastRepo = job.project.repos.findLast(({ name }) => running.some(({ repo }) => repo === name));
  const url = running.findLast(({ name, repo }) => (service ? name === service : repo === lastRepo?.name))?.url;
  if (url) return url;
  throw badUsage(
    "no_service",
    `${nameOf(job)} has no service ${service ?? "with a port"} to test.`,
    `Declare one, or add its repository with t3 workspace ticket ${nameOf(job)} --repo NAME`,
  );
}

/** The same command in a container that shares the host's network, so that browsers and fonts are the same everywhere. */
function inContainer(job: Job, image: string, launch: Launch, folders: readonly string[]): Launch {
  const own = Object.keys(launch.env).filter((name) => !(name in dockerEnvironment(job)));
  const user = process.getuid ? [`--user=${process.getuid()}:${process.getgid?.()}`, "--env=HOME=/tmp"] : [];
  const flags = [
    ...user,
    `--workdir=${launch.cwd}`,
    ...folders.map((folder) => `--volume=${folder}:${folder}`),
    ...own.map((name) => `--env=${name}`),
  ];
  const args = [
    "run",
    "--rm",
    "--init",
    "--network=host",
    "--ipc=host",
    ...flags,
    image,
    launch.program,
    ...launch.args,
  ];
  return { ...launch, program: "docker", args, env: { ...launch.env, ...dockerEnvironment(job) } };
}

/** Runs the overlay's end-to-end suite against the ticket's own stack, and keeps what it produced as evidence. */
export async function runE2e(job: Job, checkouts: Checkout[], options: E2eOptions): Promise<E2eRun> {
  const { context, project, ticket } = job;
  const config = project.overlay.e2e;
  const home =
    (config?.runner === "project" && config.repo && checkoutHere(job, checkouts, config.repo)) || checkouts.at(-1);
  if (!config || !home)
    throw badUsage(
      "no_e2e",
      `${project.overlay.name} has no end-to-end suite.`,
      'Add "e2e": { "runner": "project" } to the overlay.',
    );
  const cwd =
    config.runner === "external" ? expandPath(config.path, project.overlay.dir, context.userHome) : home.worktree.path;
  if (!existsSync(cwd))
    throw badUsage("no_e2e", `There is no end-to-end suite at ${cwd}.`, 'Correct "e2e.path" in the overlay.');

  await startServices(job, checkouts);
  const base_url = await baseUrl(job, config);
  const wasClean = checkouts.every((checkout) => uncommitted(checkout).length === 0);
  const scratch = mkdtempSync(join(ticket.dir ?? "", ".e2e-"));
  const output = join(scratch, "output");
  const artifacts = join(context.home, "artifacts", nameOf(job), String(context.now()));
  try {
    const isPlaywright = /\bplaywright test\b/.test(config.command);
    const words = [
      ...(isPlaywright ? [`--output=${output}`] : []),
      ...options.args,
      // Last, or Playwright would take the next word as its value.
      ...(options.updateSnapshots ? ["--update-snapshots"] : []),
    ];
    const env = { BASE_URL: base_url, T3_E2E_ARTIFACTS: output, PLAYWRIGHT_HTML_OPEN: "never" };
    const site = { repo: home.repo, cwd, env, writes: [scratch] };
    const argv = shell([config.command, ...words.map(shellWord)].join(" "));
    const image = options.docker && config.image;
    if (image && ticket.text.fromStranger) throw strangersCode(job, "a container is outside the sandbox");
    const launch = image
      ? inContainer(job, image, await bareLaunchOf(job, site, argv), [...new Set([cwd, scratch])])
      : await launchOf(job, site, argv);
    // New snapshots are work to commit, so this counts as an agent's run and not as a command's.
    const passed = (await watching(job, checkouts, "agent", () => runInForeground(job, launch))) === 0;

    if (existsSync(output)) cpSync(output, artifacts, { recursive: true, verbatimSymlinks: true });
    const files = existsSync(artifacts) ? readdirSync(artifacts, { recursive: true, withFileTypes: true }) : [];
    const screenshots = files
      .filter((file) => file.isFile() && /\.(png|jpe?g)$/.test(file.name))
      .map((file) => join(file.parentPath, file.name));
    // Only the whole suite, on exactly these commits and against the accepted snapshots, says anything about them.
    if (wasClean && !options.updateSnapshots && options.args.length === 0)
      await recordRun(job, checkouts, passed, screenshots);
    return { passed, base_url, artifacts, screenshots };
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

function recordRun(
  { context }: Job,
  checkouts: readonly Checkout[],
  passed: boolean,
  screenshots: readonly string[],
): Promise<void> {
  return context.store.write(async (tx) => {
    for (const { worktree } of checkouts) {
      const message = `End-to-end tests ${passed ? "passed" : "failed"} with ${worktree.repo} at ${shortSha(worktree.head)}, and took ${count(screenshots.length, "screenshot")}`;
      await recordEvidence(tx, worktree, "e2e", { passed, message, detail: screenshots.join("\n") });
    }
  });
}
