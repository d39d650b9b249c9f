import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { asFailure, failed, type Problem } from "../core/problems.js";
import { withoutCredential } from "../core/remotes.js";
import { shortSha, tail } from "../core/text.js";
import type { Context } from "../runtime/context.js";
import { isDependencyFile } from "./projects/detect.js";
import { listRegistrations } from "./projects/registrations.js";
import { liveWorker } from "./worker/state.js";

interface Update {
  outcome: "current" | "updated" | "available" | "skipped" | "failed";
  detail: string;
}

const skipped = (detail: string): Update => ({ outcome: "skipped", detail });

async function npm(context: Context, cwd: string, ...args: string[]): Promise<void> {
  context.audience.activity(`npm ${args.join(" ")}`);
  const processes = await context.adapters.processes();
  const { code, log } = await processes.supervise({
    program: "npm",
    args,
    cwd,
    env: context.env,
    signal: context.signal,
  });
  if (code !== 0)
    throw failed(
      "update_failed",
      `npm ${args.map(withoutCredential).join(" ")} failed in ${cwd}:\n${tail(log.trim(), 1500)}`,
      "Put that right, and run it there yourself.",
    );
}

/** Fast-forwards a clone that is on its default branch. It never merges, stashes or touches an edit. */
async function updateClone(
  context: Context,
  folder: string,
  { dryRun, install }: { dryRun: boolean; install: boolean },
): Promise<Update> {
  const git = await context.adapters.git();
  const checkout = await git.describeCheckout(folder);
  if (!checkout || folder.slice(checkout.top.length).includes("node_modules")) return skipped("it is not a git clone");
  const repository = git.repository(checkout.top);
  const remote = { name: "origin" };
  if (!(await repository.config()).remotes.has(remote.name)) return skipped("it has no origin");
  const branch = (await repository.branches(remote)).default;
  if (!branch || checkout.branch !== branch) return skipped(`it is not on ${branch ?? "a default branch"}`);

  const from = (await repository.resolve("HEAD")) ?? "";
  const to = await repository.fetch(remote, branch);
  if (!to || (await repository.isAncestor(to, from))) return { outcome: "current", detail: shortSha(from) };
  if (!(await repository.isAncestor(from, to))) return skipped(`it has commits that origin's ${branch} lacks`);
  const detail = `${shortSha(from)} to ${shortSha(to)}`;
  if (dryRun) return { outcome: "available", detail };

  await repository.advanceBranch(branch, from, to);
  const needsInstall =
    install &&
    existsSync(join(checkout.top, "package-lock.json")) &&
    (await repository.changedFiles(from, to)).some(isDependencyFile);
  if (needsInstall) await npm(context, checkout.top, "ci", "--no-audit", "--no-fund");
  return { outcome: "updated", detail };
}

/** npm does not remember where a global package came from, so an installed t3 has to be told. */
async function updateSelf(context: Context, from: string | undefined, dryRun: boolean): Promise<Update> {
  const { packageRoot } = context;
  if (existsSync(join(packageRoot, ".git")) && !from)
    return updateClone(context, packageRoot, { dryRun, install: true });
  if (!from) return skipped("it was installed with npm; give its git URL or tarball with --from");
  if (!dryRun) await npm(context, context.cwd, "install", "--global", "--no-audit", "--no-fund", "--", from);
  return { outcome: dryRun ? "available" : "updated", detail: `from ${withoutCredential(from)}` };
}

/** Updates each overlay's clone and t3 itself. One that fails does not stop the others. */
export async function updateAll(context: Context, from: string | undefined, dryRun: boolean) {
  const problems: Problem[] = [];
  function report(error: unknown): Update {
    problems.push(...asFailure(error).problems);
    return { outcome: "failed", detail: "" };
  }
  const hasWorker = await liveWorker(context);
  const overlays = [];
  for (const { name, file } of await listRegistrations(context))
    overlays.push({ name, ...(await updateClone(context, dirname(file), { dryRun, install: false }).catch(report)) });
  // Last, because it replaces the files that this process runs from.
  const self = await updateSelf(context, from, dryRun).catch(report);
  if (hasWorker && self.outcome === "updated")
    context.audience.note(
      "The worker runs the old version until you restart it: t3 worker stop, then t3 worker ensure",
    );
  return { updates: [{ name: "t3", ...self }, ...overlays], problems };
}
