import { asFailure, type Problem, refused } from "../../core/problems.js";
import type { Context } from "../../runtime/context.js";
import { requirePlace } from "../projects/overlays.js";
import { openProject } from "../projects/project.js";
import { leaksInPush } from "./commits.js";

export interface PlainPush {
  cwd: string;
  /** A remote's name, or a URL. */
  remote: string;
  /** The tip to be pushed, or anything that names it in `cwd`. */
  sha: string;
  /** Its name on the remote; by default the current branch's. */
  branch?: string | undefined;
}

/** Why a push that t3 does not make itself must not happen. It never throws: what cannot be checked is a problem too. */
export async function checkOutgoing(context: Context, { cwd, remote, sha, branch }: PlainPush): Promise<Problem[]> {
  try {
    const { overlay, root } = await requirePlace({ ...context, cwd });
    const repo = (await openProject(context, overlay)).repos.find(({ config }) => config.path === root);
    const git = await context.adapters.git();
    const tip = await git.repository(cwd).resolve(`${sha}^{commit}`);
    if (!repo || !tip)
      throw refused("leak_check_failed", `${overlay.name} has no commit ${sha} in ${cwd}.`, "Push it with t3 push.");
    branch ??= (await git.describeCheckout(cwd))?.branch;
    return await leaksInPush(context, repo, { remote, sha: tip, branch });
  } catch (error) {
    return asFailure(error).problems;
  }
}
