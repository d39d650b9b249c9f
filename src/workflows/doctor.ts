import { sql } from "kysely";
import { inParallel } from "../core/async.js";
import { phases } from "../core/ports/runner.js";
import { asFailure, failed, type Problem } from "../core/problems.js";
import { parseRunner } from "../core/runner-spec.js";
import { count, firstLine } from "../core/text.js";
import type { Context } from "../runtime/context.js";
import { versionOf } from "../store/migrations.js";
import { readSettings, type Settings } from "../runtime/settings.js";
import { readConfig } from "./agent/config-file.js";
import { examineModel, type ModelRequested } from "./agent/models.js";
import { runnerName } from "./deliver/runners.js";
import { smokeGraph } from "./graph/query.js";
import { examineSlack } from "./inbox/setup.js";
import { runHealthCheck, skillFiles } from "./projects/overlay-code.js";
import { currentPlace } from "./projects/overlays.js";
import { openProject, type Repo, requireIdentity } from "./projects/project.js";

/** The first with `merge-tree --write-tree`. */
const OLDEST_GIT = "2.38";

export interface Finding {
  name: string;
  detail: string;
  problems: Problem[];
  /** Worth mending, though t3 works without it. */
  warning?: true;
}

async function examineGit(context: Context): Promise<string> {
  const version = await (await context.adapters.git()).version();
  if (version.localeCompare(OLDEST_GIT, "en", { numeric: true }) >= 0) return version;
  throw failed("old_git", `Git is ${version}, and t3 needs ${OLDEST_GIT} or later.`, "Update git.");
}

async function examineStore({ store, home, machine }: Context): Promise<string> {
  if (store.isShared) return versionOf(store.db).then(() => `Postgres, where this machine is ${machine}`);
  const { rows } = await sql<{ quick_check: string }>`pragma quick_check(1)`.execute(store.db);
  if (rows[0]?.quick_check === "ok") return home;
  throw failed(
    "store_damaged",
    `The store in ${home} is damaged: ${rows[0]?.quick_check}`,
    "t3 store restore FILE puts a backup in its place.",
  );
}

async function examineForge(repo: Repo): Promise<string> {
  await (await repo.hostedForge())?.verifyAccess();
  const { hosting } = repo;
  const forge =
    hosting.kind === "hosted"
      ? `${hosting.forge.kind} at ${hosting.forge.url}/${hosting.forge.repo}`
      : "the local forge";
  return `${forge}, merging into ${(await repo.base()).name}`;
}

function examineChecks({ name, commands: { checks } }: Repo): Finding {
  const finding = { name: `${name} checks`, detail: checks.join(", "), problems: [] };
  const detail = 'none found, so a delivery will ask. Run t3 init --check CMD, or set "checks" in the overlay.';
  return checks.length > 0 ? finding : { ...finding, detail, warning: true };
}

async function examinePostgres(
  context: Context,
  { url, template = "template0" }: { url: string; template?: string | undefined },
) {
  if (await (await context.adapters.postgres(url)).exists(template)) return `Postgres answers, and has ${template}`;
  throw failed(
    "database_failed",
    `Postgres has no database ${template}.`,
    'Create it, or correct "template" in the overlay.',
  );
}

/** One failure does not hide the next. */
export const attempter =
  (findings: Finding[]) =>
  async <T>(name: string, work: () => Promise<T> | T, describe: (value: T) => string = String) => {
    try {
      const value = await work();
      findings.push({ name, detail: describe(value), problems: [] });
      return value;
    } catch (error) {
      const { message, problems } = asFailure(error);
      findings.push({ name, detail: firstLine(message), problems });
      return undefined;
    }
  };

/** Runs something in it. To have none is a fault only where one is required. */
async function examineSandbox({ adapters }: Context, { sandbox }: Settings): Promise<Finding[]> {
  const findings: Finding[] = [];
  await attempter(findings)("sandbox", async () =>
    sandbox === "off" ? "off, by the sandbox setting" : (await adapters.sandbox()).probe(),
  );
  const problem = findings[0]?.problems[0];
  if (sandbox === "required" || problem?.code !== "sandbox_unavailable") return findings;
  const detail = `none, so the project's code runs unconfined. ${problem.message} ${problem.next}`;
  return [{ name: "sandbox", detail, problems: [], warning: true }];
}

export async function examineProvider(context: Context, asked: ModelRequested): Promise<Finding[]> {
  const findings: Finding[] = [];
  await attempter(findings)("model", () => examineModel(context, asked));
  return findings;
}

export async function examineGraph(context: Context): Promise<Finding[]> {
  const findings: Finding[] = [];
  await attempter(findings)("graph", async () => (await smokeGraph(context)).engine);
  return findings;
}

/** All that `examine` tries, the graph engine, and the provider that was named or configured. */
export async function examineAll(context: Context, asked: ModelRequested): Promise<Finding[]> {
  const { root, provider } = await readConfig(context, asked);
  const findings = [...(await examine({ ...context, cwd: root })), ...(await examineGraph(context))];
  return (asked.provider ?? provider) ? [...findings, ...(await examineProvider(context, asked))] : findings;
}

/** Tries each thing that a delivery relies on. */
export async function examine(context: Context): Promise<Finding[]> {
  const findings: Finding[] = [];
  const attempt = attempter(findings);

  const essentials = [
    await attempt("git", () => examineGit(context)),
    await attempt("store", () => examineStore(context)),
  ];
  if (essentials.includes(undefined)) return findings;
  const project = await attempt(
    "overlay",
    () => currentPlace(context).then((place) => place && openProject(context, place.overlay)),
    (found) => found?.overlay.id ?? "none here; run this in a repository to check its forge",
  );
  for (const repo of project?.repos ?? []) {
    if (!repo.gitConfig.hasIdentity) await attempt(`${repo.name} author`, () => requireIdentity(repo));
    await attempt(`${repo.name} forge`, () => examineForge(repo));
    findings.push(examineChecks(repo));
    const { database } = repo.config;
    if (database?.kind === "postgres") await attempt(`${repo.name} database`, () => examinePostgres(context, database));
  }
  if (project) {
    const { overlay } = project;
    if (overlay.skills.length > 0)
      await attempt(
        "skills",
        () => skillFiles(context, overlay),
        (files) => count(files.length, "skill"),
      );
    for (const name of Object.keys(overlay.health)) await attempt(name, () => runHealthCheck(context, overlay, name));
  }
  const settings = await attempt(
    "settings",
    () => readSettings(context, project?.overlay.id),
    ({ mode }) => `mode ${mode}`,
  );
  if (!settings) return findings;
  if (settings.slack_enabled) await attempt("slack", () => examineSlack(context, project?.overlay));
  findings.push(...(await examineSandbox(context, settings)));
  const agents = async () => {
    const names = await Promise.all(phases.map((phase) => runnerName(context, settings, { options: {} }, phase)));
    return inParallel([...new Set(names)], async (name) => {
      const payer = await (await context.adapters.runner(parseRunner(name), settings)).probe();
      return `${name}, paid by ${payer.name}`;
    });
  };
  await attempt("agent", agents, (found) => found.join("; "));
  return findings;
}
