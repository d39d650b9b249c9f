import { Failure } from "../../core/problems.js";
import { listMaintained } from "../../store/triages.js";
import type { Scanner } from "../worker/scanners/scanner.js";
import { digestOf, listCases } from "./digest.js";
import { pollRepos } from "./poll.js";
import { findEnrolled } from "./repos.js";

/**
 * Polls the repositories whose turn has come. Unlike other scanners it also takes issues, since that has to happen in
 * the transaction that checks the caps.
 */
export const maintainerScanner: Scanner = async ({ context, settings, part }) => {
  const known = await listMaintained(context.store);
  const scoped = await context.store.db
    .selectFrom("settings")
    .select("key")
    .where("key", "=", "maintainer_enabled")
    .execute();
  if (!settings.maintainer_enabled && scoped.length === 0) return [];
  await part("maintainer", async () => {
    const { enrolled } = await findEnrolled(context);
    const isDue = (path: string) => (known.find((row) => row.path === path)?.due_at ?? 0) <= context.now();
    await pollRepos(
      context,
      enrolled.filter(({ path }) => isDue(path)),
    );
    // A repository's trouble stands until its next poll, and not just until the next tick.
    const troubled = (await listMaintained(context.store)).filter(
      ({ path, problem }) => problem && enrolled.some((repo) => repo.path === path),
    );
    if (troubled.length === 0) return [];
    throw new Failure(
      "failed",
      troubled.map(({ problem }) => ({
        code: "maintainer_repo_off",
        message: problem ?? "",
        next: "t3 maintainer status",
      })),
    );
  });
  const text = digestOf(await listCases(context));
  return text ? [{ kind: "digest", text }] : [];
};
