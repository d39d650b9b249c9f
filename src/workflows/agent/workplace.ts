import type { Overlay } from "../../core/overlay.js";
import type { Scope } from "../../core/run-options.js";
import type { Context } from "../../runtime/context.js";
import { currentPlace } from "../projects/overlays.js";
import { type Config, readConfig, type Where } from "./config-file.js";

export interface Workplace {
  config: Config;
  overlay: Overlay | undefined;
  scope: Scope;
}

/** Where a command's runs and memories belong. A repository's worktrees and subfolders all share its own. */
export async function findWorkplace(context: Context, where: Where): Promise<Workplace> {
  const config = await readConfig(context, where);
  const place = await currentPlace({ ...context, cwd: config.root });
  if (!place) return { config, overlay: undefined, scope: { overlay: "", repo: config.root } };
  const { overlay, root } = place;
  const repo = overlay.repos.find(({ path }) => path === root)?.path ?? "";
  return { config, overlay, scope: { overlay: overlay.id, repo } };
}

export const findScope = async (context: Context, where: Where): Promise<Scope> =>
  (await findWorkplace(context, where)).scope;
