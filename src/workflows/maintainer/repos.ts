import { existsSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { type MaintainerConfig, maintainerSchema } from "../../core/maintainer.js";
import type { Overlay } from "../../core/overlay.js";
import type { HostedForge } from "../../core/ports/forge.js";
import { plainly } from "../../core/plainly.js";
import { asFailure, badUsage, Failure, type Problem, refused } from "../../core/problems.js";
import { repoPage } from "../../core/remotes.js";
import type { Context } from "../../runtime/context.js";
import { readSettings, type Settings } from "../../runtime/settings.js";
import { listMaintained, readLoad } from "../../store/triages.js";
import { parseJsoncFile } from "../jsonc.js";
import { currentPlace, overlayById, requirePlace } from "../projects/overlays.js";
import { openProject, type Project, type Repo, repoNamed } from "../projects/project.js";
import { listRegistrations } from "../projects/registrations.js";

/** Always in the user's own checkout, so that a ticket's branch cannot change what the maintainer may do. */
export const configFile = (checkout: string): string => join(checkout, ".t3x/maintainer.json");

export const currentLoad = async (context: Context) =>
  readLoad(context.store, context.now(), (await readSettings(context, undefined)).time_zone);

/** A repository that has the file. */
export interface Enrolled {
  overlay: Overlay;
  name: string;
  path: string;
}

export interface Maintained {
  project: Project;
  repo: Repo;
  config: MaintainerConfig;
  /** The repository whose issues are worked, which may be the one that this is a fork of. */
  forge: HostedForge;
  page: string;
}

export function readConfig(checkout: string): MaintainerConfig {
  const file = configFile(checkout);
  const next = "This repository's maintainer is off until that is corrected. docs/maintainer.md lists the keys.";
  const parsed = maintainerSchema.safeParse(parseJsoncFile(file, "bad_maintainer_config"), { error: plainly });
  if (parsed.success) return parsed.data;
  throw new Failure(
    "usage",
    parsed.error.issues.map(({ path, message }) => ({
      code: "bad_maintainer_config",
      message: `${file}: ${path.join(".") || "the top level"}: ${message}.`,
      next,
    })),
  );
}

export const isSwitchedOn = async (context: Context, overlay: string | undefined): Promise<boolean> =>
  (await readSettings(context, overlay)).maintainer_enabled;

export const switchedOff = (): Failure =>
  refused(
    "maintainer_off",
    "The maintainer is off.",
    "t3 config set maintainer_enabled true, or set T3X_MAINTAINER_ENABLED=true",
  );

/** A checkout's configuration. It throws the reason if the maintainer may not work there. */
export function requireOn({ maintainer_enabled }: Settings, checkout: string): MaintainerConfig {
  const file = configFile(checkout);
  if (!maintainer_enabled) throw switchedOff();
  if (!existsSync(file)) throw refused("not_enrolled", `There is no ${file}.`, "t3 maintainer init");
  const config = readConfig(checkout);
  if (!config.enabled) throw refused("maintainer_off", `${file} says "enabled": false.`, "Change that to true.");
  return config;
}

/** Every repository with the file: in an overlay, in a checkout that has been polled before, or right here. */
export async function findEnrolled(context: Context): Promise<{ enrolled: Enrolled[]; problems: Problem[] }> {
  const problems: Problem[] = [];
  const orNote = <T>(work: Promise<T>) =>
    work.catch((error: unknown) => void problems.push(...asFailure(error).problems));
  const here = context.actor === "worker" ? undefined : (await currentPlace(context))?.overlay;
  const remembered = (await listMaintained(context.store))
    .filter(({ overlay, path }) => isAbsolute(overlay) && existsSync(configFile(path)))
    .map(({ overlay }) => overlay);
  const ids = context.overlay ? [] : [...(await listRegistrations(context)).map(({ name }) => name), ...remembered];
  const byPath = new Map<string, Enrolled>();
  for (const overlay of [here, ...(await Promise.all(ids.map((id) => orNote(overlayById(context, id)))))]) {
    for (const { name, path } of overlay?.repos ?? []) {
      if (overlay && !byPath.has(path) && existsSync(configFile(path))) byPath.set(path, { overlay, name, path });
    }
  }
  return { enrolled: [...byPath.values()], problems };
}

export const enrolmentOf = ({ overlay }: Project, { name, config }: Repo): Enrolled => ({
  overlay,
  name,
  path: config.path,
});

/** Opens the one repository, since an overlay may have dozens and each is polled by itself. */
export async function openMaintained(
  context: Context,
  { overlay, name }: Enrolled,
  config: MaintainerConfig,
): Promise<Maintained> {
  const project = await openProject(context, { ...overlay, repos: overlay.repos.filter((repo) => repo.name === name) });
  const repo = repoNamed(project, name);
  const forge = await repo.hostedForge(config.repo);
  if (!forge || repo.hosting.kind !== "hosted") {
    throw badUsage(
      "no_issue_queue",
      `${name} is on the local forge, which has no issues to work.`,
      "Give it a remote on GitHub, GitLab or Gitea, or deliver its files with t3 deliver.",
    );
  }
  const page = repoPage({ ...repo.hosting.forge, repo: config.repo ?? repo.hosting.forge.repo });
  return { project, repo, config, forge, page };
}

/** The repository that the caller is in, or the named overlay's only one, whether or not it has the file yet. */
export async function enrolledHere(context: Context): Promise<Enrolled> {
  const { overlay, root } = await requirePlace(context);
  const repo =
    overlay.repos.find(({ path }) => path === root) ?? (overlay.repos.length === 1 ? overlay.repos[0] : undefined);
  if (repo) return { overlay, name: repo.name, path: repo.path };
  throw badUsage("ambiguous_repo", `${overlay.name} has several repositories.`, "Run this inside one of them.");
}
