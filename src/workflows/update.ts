import { existsSync } from "node:fs";
import { join } from "node:path";
import { failed } from "../core/problems.js";
import { shortSha, tail } from "../core/text.js";
import type { Context } from "../runtime/context.js";
import { isDependencyFile } from "./projects/detect.js";

export interface Update {
  outcome: "current" | "updated" | "available" | "skipped";
  detail: string;
}

const skipped = (detail: string): Update => ({ outcome: "skipped", detail });

async function npm(context: Context, cwd: string, ...args: string[]): Promise<void> {
  context.audience.activity(`npm ${args.join(" ")}`);
  const { code, log } = await (
    await context.adapters.processes()
  ).supervise({ program: "npm", args, cwd, env: context.env, signal: context.signal });
  if (code !== 0)
    throw failed(
      "update_failed",
      `npm ${args.join(" ")} failed in ${cwd}:\n${tail(log.trim(), 1500)}`,
      "Put that right, and run it there yourself.",
    );
}

/** Fast-forwards a clone that is on its default branch. It never merges, stashes or touches an edit. */
export async function updateClone(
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
export async function updateSelf(context: Context, from: string | undefined, dryRun: boolean): Promise<Update> {
  const { packageRoot } = context;
  if (existsSync(join(packageRoot, ".git")) && !from)
    return updateClone(context, packageRoot, { dryRun, install: true });
  if (!from) return skipped("it was installed with npm; give its git URL or tarball with --from");
  if (!dryRun) await npm(context, context.cwd, "install", "--global", "--no-audit", "--no-fund", "--", from);
  return { outcome: dryRun ? "available" : "updated", detail: `from ${from}` };
}
