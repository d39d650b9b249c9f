import { failed } from "../../core/problems.js";
import type { Context } from "../../runtime/context.js";
import { readSettings } from "../../runtime/settings.js";
import { pathsEverywhere } from "../../store/machines.js";
import { listMaintained } from "../../store/triages.js";
import type { Scanner } from "../worker/scanners/scanner.js";
import { digestOf, listCases } from "./digest.js";
import { type Enrolled, findEnrolled } from "./repos.js";

/** Whether the switch has been set anywhere, which is cheaper to learn than which overlays there are. */
const mayBeOn = async ({ store }: Context) =>
  Boolean(
    await store.db.selectFrom("settings").select("key").where("key", "=", "maintainer_enabled").executeTakeFirst(),
  );

async function listWatched(context: Context): Promise<Enrolled[]> {
  const watched = [];
  for (const repo of (await findEnrolled(context)).enrolled) {
    const { maintainer_enabled, loop_runner_enabled } = await readSettings(context, repo.overlay.id);
    if (maintainer_enabled && loop_runner_enabled) watched.push(repo);
  }
  return watched;
}

const byPath = async ({ store }: Context) => new Map((await listMaintained(store)).map((row) => [row.path, row]));

/**
 * Polls the repositories whose turn has come. Unlike other scanners it also takes issues, since that has to happen in
 * the transaction that checks the caps.
 */
export const maintainerScanner: Scanner = async ({ context, settings, part }) => {
  if (!settings.maintainer_enabled && !(await mayBeOn(context))) return [];
  const watched = await listWatched(context);
  const before = await byPath(context);
  const clonesOf = await pathsEverywhere(context.store);
  const due = watched.filter(({ path }) =>
    clonesOf(path).every((clone) => (before.get(clone)?.due_at ?? 0) <= context.now()),
  );
  if (due.length > 0) await (await import("./poll.js")).pollRepos(context, due);

  // A repository's trouble stands until its next poll, and not just until the next tick.
  const after = await byPath(context);
  for (const { name, path } of watched) {
    const problem = after.get(path)?.problem;
    if (problem) await part(name, () => Promise.reject(failed("maintainer_repo_off", problem, "t3 maintainer status")));
  }
  const text = digestOf(await listCases(context));
  return text ? [{ kind: "digest", text }] : [];
};
