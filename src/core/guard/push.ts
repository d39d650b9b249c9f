import { isKnown } from "../shell/expand.js";
import { hasFlag, type Options, valuesOf } from "../shell/options.js";
import type { Offence } from "./denials.js";
import { type Inquiry, isProtected, type Managed } from "./inquiry.js";

const branchName = (ref: string) => ref.replace(/^(refs\/)?heads\//, "");

/** Judges where a push goes. What it carries is left for the gates, in `pushes`. `config` is what `-c` gave. */
export function judgePush(
  inquiry: Inquiry,
  checkout: Managed,
  options: Options,
  config: string[],
): Offence | undefined {
  if (hasFlag(options, "-n --dry-run")) return undefined;
  if (hasFlag(options, "--all --branches --mirror")) return "protected_branch";
  const wishes = valuesOf(options, "-o --push-option").join(" ");
  if (/merge_request\.(auto_merge|merge_when)/.test(wishes)) return "raw_merge";
  if (wishes.includes("merge_request.create")) return "raw_pull_request";

  const { top, repo } = checkout;
  const progress = inquiry.progressOf(checkout);
  const routing = config.filter(
    (entry) => /^(push\.default|remote\.(.*\.push|pushdefault)|branch\..*)=/i.test(entry) && isKnown(entry),
  );
  const ask = (...args: string[]) => inquiry.around.askGit(top, ...routing.flatMap((entry) => ["-c", entry]), ...args);

  /** Git's configuration can send a branch to another name. */
  function routeOf(branch: string) {
    const format = "--format=%(push:remotename) %(push)";
    const [remote = "", tracking = ""] = ask("for-each-ref", format, `refs/heads/${branch}`)?.split(" ") ?? [];
    return { remote, to: tracking.replace(`refs/remotes/${remote}/`, "") || branch };
  }

  const [named = valuesOf(options, "--repo")[0], ...given] = options.operands;
  if (![named ?? "", ...given].every(isKnown)) return "unclear_push";
  const remote = named ?? ((progress.branch && routeOf(progress.branch).remote) || "origin");
  // One that names nothing yet is a path, is about to be fetched, or is made from another of them.
  const brought = progress.brought
    .filter(isKnown)
    .flatMap((revision) => ask("rev-parse", "--verify", "--quiet", `${revision}^{commit}`) || []);
  const hasTags = hasFlag(options, "--tags");
  if (hasTags && progress.isUnforeseeable) return "unscanned_push";
  const tagged = hasTags
    ? [...(ask("rev-list", "--tags", "--simplify-by-decoration", "--not", "--remotes")?.split("\n") ?? []), ...brought]
    : undefined;
  const refspecs = [...given.filter((word) => word !== "tag"), ...(tagged ?? []).filter(Boolean)];
  if (given.length === 0 && !tagged) {
    if (ask("config", "push.default") === "matching") return "protected_branch";
    refspecs.push(...(ask("config", "--get-all", `remote.${remote}.push`)?.split("\n") ?? [progress.branch ?? "HEAD"]));
  }

  for (const refspec of refspecs) {
    const [from = "", to] = refspec.replace(/^\+/, "").split(":");
    const isHead = from === "HEAD" || from === "@";
    const own = isHead ? (progress.branch ?? "HEAD") : branchName(from);
    const branch = to === undefined ? (isHead ? own : routeOf(own).to) : branchName(to);
    if (branch === "" || isProtected(repo, branch)) return "protected_branch";
    if (branch.startsWith("refs/for/")) return "raw_pull_request";
    if (from === "" || hasFlag(options, "-d --delete")) continue;
    if (from.includes("*")) return "unclear_push";
    if (progress.isUnforeseeable) return "unscanned_push";
    const source = isHead ? own : from;
    inquiry.pushes.push({ cwd: top, remote, source, branch, pendingMessages: [...progress.messages], brought });
  }
  return undefined;
}
