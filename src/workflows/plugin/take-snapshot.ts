import { existsSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import { pickVariables } from "../../core/environment.js";
import type { ManagedRepo } from "../../core/guard/inquiry.js";
import type { Overlay, RepoConfig } from "../../core/overlay.js";
import { messageOf } from "../../core/problems.js";
import { parseRemote } from "../../core/remotes.js";
import type { Context } from "../../runtime/context.js";
import { readSettings } from "../../runtime/settings.js";
import { CONFIGURED } from "../../store/store.js";
import { replaceFile } from "../files.js";
import { overlayById } from "../projects/overlays.js";
import { listRegistrations } from "../projects/registrations.js";
import { changedAt, gitAsker, realPath } from "./checkouts.js";
import { openLibrary } from "./library.js";
import { readSnapshot, type Snapshot, snapshotFile } from "./snapshot.js";

function describeRepo({ env }: Context, overlay: Overlay, repo: RepoConfig, branches: string[]): ManagedRepo {
  const lines = (...args: string[]) =>
    (existsSync(repo.path) &&
      gitAsker(env)(repo.path, ...args)
        ?.split("\n")
        .filter(Boolean)) ||
    [];
  const defaults = lines("for-each-ref", "--format=%(symref:lstrip=3)", "refs/remotes/*/HEAD");
  const remotes = lines("config", "--get-regexp", "^remote\\..*\\.url$").map((line) =>
    parseRemote(line.replace(/^\S+ /, "")),
  );
  const slugs = [repo.forge?.repo, ...remotes.map((address) => (address?.kind === "path" ? undefined : address?.repo))];
  return {
    overlay: overlay.id,
    path: repo.path,
    protectedBranches: [...new Set([...branches, ...defaults, ...(repo.base ? [repo.base] : [])])],
    slugs: slugs.flatMap((slug) => slug?.toLowerCase() ?? []),
  };
}

/** Covers the registered overlays, and any repository that has had a ticket without one. */
export async function takeSnapshot(caller: Context): Promise<Snapshot> {
  // Every conversation shares it, so one conversation's variables must not get in.
  const context = { ...caller, env: pickVariables(caller.env, (name) => !name.startsWith("T3_")) };
  const { home, packageRoot, store } = context;
  const inputs: Snapshot["inputs"] = [];
  /** Called before the file is read, so that a change in between makes the snapshot stale and not wrong. */
  const watch = (...files: string[]) =>
    inputs.push(...files.map((file): [string, number | null] => [file, changedAt(file)]));
  watch(join(home, CONFIGURED), join(packageRoot, "package.json"));

  const earlier = readSnapshot(home);
  const registrations = await listRegistrations(context);
  watch(...registrations.map(({ file }) => file));
  const used = await store.db.selectFrom("tickets").select("overlay").distinct().execute();
  const snapshot: Snapshot = {
    inputs,
    autoload: (await readSettings(context, undefined)).autoload,
    overlays: [],
    repos: [],
    configuration: [home, ...registrations.map(({ file }) => file)].map(realPath),
    warnings: [],
  };

  for (const id of [
    ...registrations.map(({ name }) => name),
    ...used.map(({ overlay }) => overlay).filter(isAbsolute),
  ]) {
    const { autoload, protected_branches, excluded_skills } = await readSettings(context, id);
    const entry: Snapshot["overlays"][number] = { id, autoload, skills: [] };
    snapshot.overlays.push(entry);
    let repos = earlier?.repos.filter(({ overlay }) => overlay === id) ?? [];
    try {
      const overlay = await overlayById(context, id);
      repos = overlay.repos.map((repo) => describeRepo(context, overlay, repo, protected_branches));
      const library = openLibrary(context, overlay, excluded_skills);
      entry.skills = library.resolve(library.ofOverlay).skills.map(({ name, file }) => ({ name, file }));
      watch(...entry.skills.flatMap(({ file }) => [file, dirname(dirname(file))]));
    } catch (error) {
      snapshot.warnings.push(messageOf(error));
    }
    snapshot.repos.push(...repos);
  }
  replaceFile(snapshotFile(home), JSON.stringify(snapshot));
  return snapshot;
}
